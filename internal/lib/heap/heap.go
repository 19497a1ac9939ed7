// Package heap looks at memory after each garbage collection, so it costs an idle process nothing.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// burstSize is the growth that is worth some more collections.
	burstSize             = 12 << 20
	firstPause, lastPause = time.Second, time.Minute
)

func read(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// taken is what the runtime has from the system, with stacks and garbage.
func taken() uint64 {
	return read("/memory/classes/total:bytes") - read("/memory/classes/heap/released:bytes")
}

// WhenOver calls act once, when a collection has left more than limit bytes.
func WhenOver(limit uint64, act func()) {
	when(func() bool { return read("/gc/heap/live:bytes") > limit }, act)
}

func when(due func() bool, act func()) {
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		if due() {
			go act()
		} else {
			when(due, act)
		}
	}, struct{}{})
}

// ReturnAfterBursts gives memory back to the system soon after a load has ended.
// A process that then allocates nothing would keep it for minutes.
func ReturnAfterBursts() { returnTo(taken()) }

func returnTo(resting uint64) {
	inBurst := func() bool {
		now := taken()
		resting = min(resting, now)
		return now > resting+resting/2+burstSize
	}
	when(inBurst, func() {
		for pause := firstPause; pause < lastPause; pause *= 2 {
			time.Sleep(pause)
			runtime.GC() // a pool's content outlasts one collection
			if debug.FreeOSMemory(); !inBurst() {
				returnTo(resting)
				return
			}
		}
		returnTo(taken()) // it is here to stay, as a large project's index is
	})
}
