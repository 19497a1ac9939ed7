// Package progress draws one bar per download on a terminal, and prints plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Display is a group of bars on stderr. Print nothing else until Wait has returned.
type Display struct {
	streams ui.Streams
	// bars is nil without a terminal.
	bars *mpb.Progress
}

// New starts a display.
func New(streams ui.Streams) Display {
	display := Display{streams: streams}
	if ui.IsTerminal(streams.Err) {
		display.bars = mpb.New(mpb.WithOutput(streams.Err), mpb.WithWidth(30))
	}
	return display
}

// Wait returns when every task is done and its bar is erased.
func (d Display) Wait() {
	if d.bars != nil {
		d.bars.Wait()
	}
}

// Task is the work on one program. It implements release.Progress.
type Task struct {
	streams ui.Streams
	name    string
	step    atomic.Value
	bar     *mpb.Bar
}

// Add shows a task until its Done is called.
func (d Display) Add(name string) *Task {
	task := &Task{streams: d.streams, name: name}
	task.step.Store("")
	if d.bars != nil {
		task.bar = d.bars.New(0, sizedBar{},
			mpb.PrependDecorators(
				decor.Name(name, decor.WCSyncSpaceR),
				decor.Any(func(decor.Statistics) string { return fmt.Sprint(task.step.Load()) }, decor.WCSyncSpaceR),
			),
			mpb.AppendDecorators(decor.Any(megabytes, decor.WCSyncSpace), decor.Elapsed(decor.ET_STYLE_GO, decor.WCSyncSpace)),
		)
	}
	return task
}

// sizedBar is a bar that shows only while the size is known.
type sizedBar struct{}

func (sizedBar) Build() mpb.BarFiller {
	bar := mpb.BarStyle().Build()
	return mpb.BarFillerFunc(func(w io.Writer, s decor.Statistics) error {
		if s.Total <= 0 {
			return nil
		}
		return bar.Fill(w, s)
	})
}

func megabytes(s decor.Statistics) string {
	const mega = 1_000_000
	switch {
	case s.Total > 0:
		return fmt.Sprintf("%d/%d MB", s.Current/mega, s.Total/mega)
	case s.Current > 0:
		return fmt.Sprintf("%d MB", s.Current/mega)
	}
	return ""
}

// Step begins the task's next step, and returns the counter of its bytes.
func (t *Task) Step(name string, size int64) io.Writer {
	changed := t.step.Swap(name) != name
	if t.bar == nil {
		if changed {
			t.streams.Notice("%s: %s", t.name, name)
		}
		return io.Discard
	}
	t.bar.SetCurrent(0)
	t.bar.SetTotal(max(size, 0), false)
	return counter{t.bar}
}

// Done erases the task's bar.
func (t *Task) Done() {
	if t.bar != nil {
		t.bar.Abort(true)
	}
}

type counter struct{ bar *mpb.Bar }

func (c counter) Write(p []byte) (int, error) {
	c.bar.IncrBy(len(p))
	return len(p), nil
}

// Reach sets how many bytes of the step are done, for work that counts them itself.
func (t *Task) Reach(done int64) {
	if t.bar != nil {
		t.bar.SetCurrent(done)
	}
}
