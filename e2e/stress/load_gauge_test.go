//go:build stress

package stress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// footprint is what a process holds. Its memory leaves out the program's file, which all share.
type footprint struct {
	memoryMB, threads, descriptors, watchers int
}

func footprintOf(pid int) (f footprint) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	var memoryKB int
	for line := range strings.Lines(string(status)) {
		_, _ = fmt.Sscanf(line, "RssAnon: %d", &memoryKB)
		_, _ = fmt.Sscanf(line, "Threads: %d", &f.threads)
	}
	f.memoryMB = memoryKB >> 10
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	f.descriptors = len(descriptors)
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target == "anon_inode:inotify" {
			f.watchers++
		}
	}
	return f
}

func (f footprint) String() string {
	return fmt.Sprintf("%d MB, %d descriptors, %d threads", f.memoryMB, f.descriptors, f.threads)
}

// gauge follows the processes that outlive a load.
type gauge struct {
	t       *testing.T
	watched []watched
}

type watched struct {
	name string
	pid  int
}

func newGauge(t *testing.T) *gauge { return &gauge{t: t} }

func (g *gauge) watch(name string, pid int) *gauge {
	g.watched = append(g.watched, watched{name, pid})
	return g
}

func (g *gauge) read(when string) (all []footprint) {
	g.t.Helper()
	var shown []string
	for _, process := range g.watched {
		f := footprintOf(process.pid)
		assert.NotZero(g.t, f.descriptors, "the %s is gone, or only root can look at it", process.name)
		all, shown = append(all, f), append(shown, fmt.Sprint(process.name, " ", f))
	}
	g.t.Logf("%s: %s", when, strings.Join(shown, "; "))
	return all
}

// assertFlat repeats a load. Afterwards no descriptor more is open than after a load of 1, and memory is as after the first wave.
func (g *gauge) assertFlat(name string, count int, load func(count int)) {
	g.t.Helper()
	load(1)
	before := g.read(name + ", before")
	var first, last []footprint
	for wave := range *waves {
		began := time.Now()
		load(count)
		last = g.read(fmt.Sprintf("%s, after %d x %d (%v)", name, wave+1, count, time.Since(began).Round(100*time.Millisecond)))
		if wave == 0 {
			first = last
		}
	}
	for i, process := range g.watched {
		// A collector lets a heap double, so one reading can be twice another with nothing leaked.
		assert.LessOrEqual(g.t, last[i].memoryMB, 2*first[i].memoryMB+16, "%s: the %s's memory grows", name, process.name)
		assert.EventuallyWithT(g.t, func(t *assert.CollectT) {
			assert.LessOrEqual(t, footprintOf(process.pid).descriptors, before[i].descriptors)
		}, time.Minute, 200*time.Millisecond, "%s: the %s keeps descriptors", name, process.name)
	}
}
