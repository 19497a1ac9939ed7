//go:build stress && linux

package stress

import (
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"testing"
	"time"
)

var (
	faultSeed   = flag.Uint64("fault-seed", uint64(time.Now().UnixNano()), "chooses the moments of faults")
	faultRounds = flag.Int("fault-rounds", 3, "how often each fault strikes at each stage")
)

// dice are a test's own, so that a seed gives it the same choices when it runs alone.
type dice struct{ *rand.Rand }

func diceOf(t *testing.T) dice {
	t.Helper()
	t.Logf("-fault-seed %d", *faultSeed)
	name := fnv.New64()
	_, _ = name.Write([]byte(t.Name()))
	return dice{rand.New(rand.NewPCG(*faultSeed, name.Sum64()))}
}

// partOf returns a random share of a time that was measured, which suits fast and slow machines alike.
func (d dice) partOf(span time.Duration) time.Duration {
	return time.Duration(d.Float64() * float64(span))
}

func timeOf(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}
