package basic

import (
	"context"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Process is a provider.Process that one goroutine of a back end feeds.
type Process struct {
	pid    int
	events chan event
	hungUp chan struct{}
	hangUp func()
}

type event struct {
	data     []byte
	isStderr bool
	exit     *wire.Exit
	err      error
}

// NewProcess calls release once, when the reader has hung up or has seen the end.
func NewProcess(pid int, release func()) *Process {
	p := &Process{pid: pid, events: make(chan event, 16), hungUp: make(chan struct{})}
	p.hangUp = sync.OnceFunc(func() {
		close(p.hungUp)
		release()
	})
	return p
}

// Stdout waits while the reader is behind, and reports false once it has hung up.
func (p *Process) Stdout(data []byte) bool { return p.send(event{data: slices.Clone(data)}) }

// Stderr is like Stdout.
func (p *Process) Stderr(data []byte) bool {
	return p.send(event{data: slices.Clone(data), isStderr: true})
}

// End is the last event: an exit, or why none will come.
func (p *Process) End(exit wire.Exit, err error) { p.send(event{exit: &exit, err: err}) }

func (p *Process) send(e event) bool {
	select {
	case p.events <- e:
		return true
	case <-p.hungUp:
		return false
	}
}

// PID implements provider.Process.
func (p *Process) PID() int { return p.pid }

// HangUp implements provider.Process.
func (p *Process) HangUp() { p.hangUp() }

// Wait implements provider.Process.
func (p *Process) Wait(output provider.Output) (wire.Exit, error) {
	defer p.hangUp()
	for {
		select {
		case <-p.hungUp:
			return wire.Exit{}, context.Canceled
		case e := <-p.events:
			if e.exit != nil {
				return *e.exit, e.err
			}
			to := output.Stdout
			if e.isStderr {
				to = output.Stderr
			}
			if _, err := to.Write(e.data); err != nil {
				return wire.Exit{}, err
			}
		}
	}
}
