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

// restingSlack is what a process may keep of a load, in MB: its threads' stacks, and tables that have grown.
const restingSlack = 32

// assertFlat repeats a load. Afterwards each process soon holds no more descriptors than after a load of 1, and about that memory.
func (g *gauge) assertFlat(name string, count int, load func(count int)) {
	g.t.Helper()
	load(1)
	before := g.read(name + ", before")
	for wave := range *waves {
		began := time.Now()
		load(count)
		g.read(fmt.Sprintf("%s, after %d x %d (%v)", name, wave+1, count, time.Since(began).Round(100*time.Millisecond)))
	}
	began := time.Now()
	for i, process := range g.watched {
		assert.EventuallyWithT(g.t, func(t *assert.CollectT) {
			now := footprintOf(process.pid)
			assert.LessOrEqual(t, now.descriptors, before[i].descriptors, "descriptors")
			assert.LessOrEqual(t, now.memoryMB, before[i].memoryMB+restingSlack, "MB")
		}, time.Minute, 200*time.Millisecond, "%s: the %s keeps what the load took", name, process.name)
	}
	g.read(fmt.Sprintf("%s, %v later", name, time.Since(began).Round(time.Second)))
}
