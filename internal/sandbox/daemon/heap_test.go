package daemon

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHeapThatPassesTheLimitAfterManyCollectionsIsReported(t *testing.T) {
	reported := make(chan error, 1)
	watchHeap(func(err error) { reported <- err })
	for range 5 {
		runtime.GC()
	}
	require.Empty(t, reported)

	held := make([]byte, maxHeap+1) // never touched, so it takes no real memory
	require.Eventually(t, func() bool { runtime.GC(); return len(reported) > 0 }, time.Minute, 10*time.Millisecond)
	runtime.KeepAlive(held)
	assert.ErrorContains(t, <-reported, "more than 1024 MiB")
}
