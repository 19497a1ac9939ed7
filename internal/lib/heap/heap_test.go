package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const large = 256 << 20

func TestAHeapThatPassesTheLimitAfterManyCollectionsIsReported(t *testing.T) {
	runtime.GC()
	reported := make(chan struct{}, 1)
	WhenOver(large, func() { reported <- struct{}{} })
	for range 5 {
		runtime.GC()
	}
	require.Empty(t, reported)

	held := make([]byte, large+1) // never touched, so it takes no real memory
	require.Eventually(t, func() bool { runtime.GC(); return len(reported) > 0 }, time.Minute, 10*time.Millisecond)
	runtime.KeepAlive(held)
}

func TestMemoryIsReturnedWhenNothingElseWouldCollect(t *testing.T) {
	ReturnAfterBursts()
	held := make([]byte, large)
	for range 3 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	runtime.KeepAlive(held)

	kept := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	require.Eventually(t, func() bool {
		metrics.Read(kept)
		return kept[0].Value.Uint64()+kept[1].Value.Uint64() < large/8
	}, time.Minute, 50*time.Millisecond)
}
