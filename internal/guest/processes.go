//go:build linux

package guest

import (
	"maps"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxEnded is how many kept processes can still be asked about after their end.
const maxEnded = 32

// processes are those that Exec started.
type processes struct {
	mutex sync.Mutex
	byPID map[int]*process
	ended []*process
}

func (all *processes) add(p *process) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.byPID == nil {
		all.byPID = map[int]*process{}
	}
	all.byPID[p.pid] = p
}

func (all *processes) retire(p *process) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if p.info.Kept {
		if all.ended = append(all.ended, p); len(all.ended) <= maxEnded {
			return
		}
		p, all.ended = all.ended[0], all.ended[1:]
	}
	if all.byPID[p.pid] == p { // the id may have been used again
		delete(all.byPID, p.pid)
	}
}

func (all *processes) find(pid int) (*process, error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if p := all.byPID[pid]; p != nil {
		return p, nil
	}
	return nil, wire.ErrNoProcess
}

func (g *guest) listProcesses(stream *wire.Stream, _ any) error {
	g.processes.mutex.Lock()
	all := slices.SortedFunc(maps.Values(g.processes.byPID), func(a, b *process) int { return a.info.Started.Compare(b.info.Started) })
	g.processes.mutex.Unlock()
	for _, p := range all {
		info := p.info
		info.Followers, info.Exit = p.feed.state()
		if err := wire.Send(stream, wire.KindReply, info); err != nil {
			return err
		}
	}
	return nil
}
