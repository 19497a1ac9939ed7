package interpreter

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// grace is how long interrupted code has to stop, before its context is restarted.
	grace     = 2 * time.Second
	stateLost = "\nThe context's process ended, so its variables are lost.\n"
)

// exchange runs code in a kernel. On each of its outputs the kernel writes MARK output MARK reply MARK,
// where the reply on stdout is the exit code, a space and the text of the last expression.
func (c Context) exchange(ctx context.Context, box provider.Sandbox, request Request) (Result, error) {
	mark := "\x1e" + rand.Text()
	line, err := json.Marshal(map[string]any{"mark": mark, "code": request.Code, "env": request.Env})
	if err != nil {
		return Result{}, err
	}
	// A caller that has left must not leave half a request, or its code running.
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), request.Timeout+5*grace)
	defer cancel()
	process, err := box.Follow(lasting, wire.Follow{PID: c.pid})
	if err != nil {
		return Result{}, err
	}
	defer process.HangUp()
	context.AfterFunc(lasting, process.HangUp)
	go func() { // a failure shows as the kernel's end, or as a timeout
		_ = box.Input(lasting, wire.Input{PID: c.pid, KeepOpen: true}, bytes.NewReader(append(line, '\n')))
	}()

	var stdout, stderr *sections
	complete := func() bool { return stdout.complete() && stderr.complete() }
	hangUpIfComplete := func() {
		if complete() {
			process.HangUp()
		}
	}
	stdout, stderr = newSections(mark, hangUpIfComplete), newSections(mark, hangUpIfComplete)
	var exit wire.Exit
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, err = process.Wait(provider.Output{Stdout: stdout, Stderr: stderr})
	}()
	timedOut := c.interruptIfLate(ctx, lasting, box, request.Timeout, ended)
	<-ended

	result := Result{TimedOut: timedOut}
	result.Stdout, result.Stderr = stdout.text(output), stderr.text(output)
	result.Truncated = stdout.parts[output].Cut || stderr.parts[output].Cut || stdout.parts[reply].Cut
	switch {
	case complete():
		status, text, _ := strings.Cut(stdout.text(reply), " ")
		result.Text = text
		result.ExitCode, _ = strconv.Atoi(status)
	case err != nil:
		return Result{}, err
	default:
		result.ExitCode, result.Stderr = exit.Status, result.Stderr+stateLost
		if timedOut && c.ID != defaultID { // otherwise it may have been deleted or restarted
			if _, err := c.start(lasting, box); err != nil {
				return Result{}, err
			}
		}
	}
	return result, ctx.Err()
}

// interruptIfLate stops code at its timeout, or when its caller leaves, and reports whether it had to.
func (c Context) interruptIfLate(caller, ctx context.Context, box provider.Sandbox, timeout time.Duration, ended <-chan struct{}) bool {
	select {
	case <-ended:
		return false
	case <-caller.Done():
	case <-time.After(timeout):
	}
	_ = box.Signal(ctx, c.pid, syscall.SIGINT) // it may have ended just now
	select {
	case <-ended:
	case <-time.After(grace):
		_ = box.Signal(ctx, c.pid, syscall.SIGKILL)
	}
	return true
}

// The sections of an output, in order.
const (
	earlier = iota
	output
	reply
	later
)

// sections cuts a stream at each mark.
type sections struct {
	mark    []byte
	onMark  func()
	current int
	parts   [later + 1]capped.Head
	// pending may be the start of a mark.
	pending []byte
}

func newSections(mark string, onMark func()) *sections {
	s := &sections{mark: []byte(mark), onMark: onMark}
	s.parts[output].Limit, s.parts[reply].Limit = operate.MaxOutput, operate.MaxOutput
	return s
}

func (s *sections) Write(data []byte) (int, error) {
	s.pending = append(s.pending, data...)
	for !s.complete() {
		before, after, found := bytes.Cut(s.pending, s.mark)
		if !found {
			break
		}
		_, _ = s.parts[s.current].Write(before)
		s.pending = after
		s.current++
		s.onMark()
	}
	sure := max(0, len(s.pending)-len(s.mark))
	_, _ = s.parts[s.current].Write(s.pending[:sure])
	s.pending = s.pending[sure:]
	return len(data), nil
}

func (s *sections) complete() bool { return s.current == later }

// text is for after the last Write.
func (s *sections) text(section int) string {
	_, _ = s.parts[s.current].Write(s.pending)
	s.pending = nil
	return string(s.parts[section].Data)
}
