// Package heap looks at the heap after each garbage collection, so it costs an idle process nothing.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// burstSize is the growth that is worth some more collections.
	burstSize             = 8 << 20
	firstPause, lastPause = time.Second, time.Minute
)

func live() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// WhenOver calls act once, when a collection has left more than limit bytes.
func WhenOver(limit uint64, act func()) { whenOutside(0, limit, act) }

func whenOutside(least, most uint64, act func()) {
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		if left := live(); left < least || left > most {
			go act()
		} else {
			whenOutside(least, most, act)
		}
	}, struct{}{})
}

// ReturnAfterBursts gives memory back to the system soon after a load has ended.
// A process that then allocates nothing would keep it for minutes.
func ReturnAfterBursts() { returnAbove(0) }

func returnAbove(resting uint64) {
	limit := resting + resting/2 + burstSize
	whenOutside(resting/2, limit, func() {
		for pause := firstPause; pause < lastPause && live() > limit; pause *= 2 {
			time.Sleep(pause)
			runtime.GC() // a pool's content outlasts one collection
			debug.FreeOSMemory()
		}
		// What is still held, such as a large project's index, sets the next limit.
		returnAbove(live())
	})
}
