package image

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	tailLines   = 20
	maxLineSize = 300
)

// Work is something long that writes a log.
type Work struct {
	Title string
	// Note follows the title at the start, and Advice ends a failure.
	Note, Advice string
}

func showing(ctx context.Context, streams ui.Streams, title string, work func(log io.Writer) error) error {
	return Work{
		Title: title, Note: "; later runs reuse it", Advice: "check `packages`, `build` and `image` in .agentbox, and this machine's connection",
	}.Show(ctx, streams, work)
}

// Show runs the work. A terminal sees its log's latest line, and a failure its last ones.
func (w Work) Show(ctx context.Context, streams ui.Streams, work func(log io.Writer) error) error {
	log := &tail{show: func(string) {}}
	streams.Notice("%s%s", w.Title, w.Note)
	if ui.IsTerminal(streams.Err) {
		log.show = func(line string) {
			width, _, _ := term.GetSize(int(streams.Err.Fd()))
			fmt.Fprint(streams.Err, "\r"+ansi.EraseLineRight+ansi.Truncate(line, max(width-1, 20), ""))
		}
		defer log.show("")
	}
	err := work(log)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	log.endLine()
	if _, status, isStep := strings.Cut(err.Error(), "' returned a non-zero code: "); isStep {
		err = fmt.Errorf("step %s ended with status %s", log.step, status) // the engine repeats the whole command
	}
	return fmt.Errorf("%s failed: %w\n%s\n%s", w.Title, err, strings.Join(log.lines, "\n"), w.Advice)
}

// tail keeps the end of a log.
type tail struct {
	lines   []string
	partial []byte
	// step is the builder's place, such as 2/9.
	step string
	show func(line string)
}

func (t *tail) Write(data []byte) (int, error) {
	for _, b := range data {
		if b == '\n' || b == '\r' {
			t.endLine()
		} else if len(t.partial) < maxLineSize {
			t.partial = append(t.partial, b)
		}
	}
	return len(data), nil
}

func (t *tail) endLine() {
	line := ui.OneLine(ansi.Strip(string(bytes.TrimSpace(t.partial))))
	t.partial = t.partial[:0]
	if line == "" || strings.HasPrefix(line, "--->") || strings.HasPrefix(line, "Removing intermediate container") {
		return
	}
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], "  "+line)
	if rest, isStep := strings.CutPrefix(line, "Step "); isStep {
		t.step, line, _ = strings.Cut(rest, " : ")
	}
	t.show("  " + t.step + " " + line)
}
