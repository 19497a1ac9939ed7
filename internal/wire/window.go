package wire

import (
	"errors"
	"sync/atomic"

	"github.com/libp2p/go-yamux/v5"
)

const (
	// maxWindowGrowth is how far the windows of a link's streams can together grow beyond their first 256 KiB.
	// A window fills when its reader stalls, and 500 full-grown ones would hold 1 GiB.
	maxWindowGrowth = 64 << 20
	// openingPriority is what yamux reserves a new stream's window with.
	openingPriority = 255
)

var errWindowsAreFull = errors.New("the link's windows have grown as far as they may")

// windowBudget is the growth that a link's streams have taken. Past the limit a stream is slower, and nothing fails.
type windowBudget struct{ taken atomic.Int64 }

func (b *windowBudget) share() (yamux.MemoryManager, error) { return &windowShare{budget: b}, nil }

// windowShare is one stream's part.
type windowShare struct {
	budget *windowBudget
	// taken is negative once the stream has ended.
	taken atomic.Int64
}

func (s *windowShare) ReserveMemory(size int, priority uint8) error {
	if priority == openingPriority {
		return nil
	}
	total, before := s.budget.taken.Add(int64(size)), s.taken.Load()
	if total > maxWindowGrowth || before < 0 || !s.taken.CompareAndSwap(before, before+int64(size)) {
		s.budget.taken.Add(-int64(size))
		return errWindowsAreFull
	}
	return nil
}

// ReleaseMemory is never called, since windows do not shrink.
func (*windowShare) ReleaseMemory(int) {}

func (s *windowShare) Done() { s.budget.taken.Add(-max(s.taken.Swap(-1), 0)) }
