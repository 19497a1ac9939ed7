package envd

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// killTimeout is how long a caller that leaves waits for its process to be killed.
	killTimeout = 10 * time.Second
)

// process implements provider.Process.
type process struct {
	events stream
	pid    int
	began  time.Time
	// The rest is set only for a process that this client started.
	started, kept bool
	timeout       time.Duration

	ended, late atomic.Bool
	leave       sync.Once
}

func (p *process) PID() int { return p.pid }

func (p *process) HangUp() { p.hangUp(p.started && !p.kept) }

// hangUp kills by a call of its own, since envd lets a process outlive its stream. Every caller waits for that.
func (p *process) hangUp(kill bool) {
	p.leave.Do(func() {
		client := p.events.client
		_ = p.events.Close()
		if p.started {
			client.inlets.Delete(p.pid)
		}
		if kill && !p.ended.Load() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(p.events.ctx), killTimeout)
			defer cancel()
			_ = client.kill(ctx, p.pid) // it may have ended, and envd's timeout still holds
		}
	})
}

func (p *process) Wait(output provider.Output) (wire.Exit, error) {
	defer p.HangUp()
	if p.timeout > 0 {
		limit := time.AfterFunc(p.timeout-time.Since(p.began), func() {
			p.late.Store(true)
			p.hangUp(true)
		})
		defer limit.Stop()
	}
	for {
		var message e2bwire.ProcessMessage
		err := p.events.next(&message)
		if data := message.Event.Data; err == nil && data != nil {
			err = errors.Join(write(output.Stdout, data.Stdout), write(output.Stdout, data.PTY), write(output.Stderr, data.Stderr))
		}
		switch end := message.Event.End; {
		case err != nil && (p.late.Load() || p.timeout > 0 && errors.Is(err, context.DeadlineExceeded)):
			return wire.Exit{Status: basic.KilledStatus, TimedOut: true}, nil
		case err != nil:
			return wire.Exit{}, err
		case end != nil:
			p.ended.Store(true)
			return wire.Exit{Status: statusOf(*end)}, nil
		}
	}
}

func write(to io.Writer, data []byte) (err error) {
	if len(data) > 0 {
		_, err = to.Write(data)
	}
	return err
}

// signalWords are how envd tells of Linux's signals, in the order of their numbers.
var signalWords = [...]string{
	"hangup", "interrupt", "quit", "illegal instruction", "trace/breakpoint trap", "aborted", "bus error", "floating point exception",
	"killed", "user defined signal 1", "segmentation fault", "user defined signal 2", "broken pipe", "alarm clock", "terminated",
}

func statusOf(end e2bwire.End) int {
	if end.ExitCode >= 0 {
		return end.ExitCode
	}
	words := strings.TrimSuffix(strings.TrimPrefix(end.Status, "signal: "), " (core dumped)")
	if i := slices.Index(signalWords[:], words); i >= 0 {
		return 128 + 1 + i
	}
	return 255
}
