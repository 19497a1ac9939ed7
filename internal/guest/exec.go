//go:build linux

package guest

import (
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// process is a child that Exec started, with its files and its followers.
type process struct {
	*child
	info  wire.ProcessInfo
	files *stdio
	feed  *feed
}

func (g *guest) exec(stream *wire.Stream, request wire.Exec) error {
	user, err := g.account(request.User)
	if err != nil {
		return err
	}
	files, err := openStdio(request.Terminal, user)
	if err != nil {
		return err
	}
	before := readLimitHits()
	started, err := g.spawn(request, user, files)
	files.closeChildEnds()
	if err != nil {
		files.close()
		return err
	}
	if request.NoInput {
		_ = files.input.Close()
	}
	p := &process{child: started, files: files, feed: newFeed(request.Keep), info: wire.ProcessInfo{
		PID: started.pid, Argv: abridge(request.Argv), Dir: g.resolve(string(request.Dir), user), User: user.Name, Tag: request.Tag,
		Terminal: request.Terminal != nil, Kept: request.Keep, Started: time.Now(),
	}}
	g.processes.add(p)
	left := p.feed.join(stream, wire.Follow{PID: p.pid})
	go func() {
		exit := p.run(request.Timeout)
		if g.config.Project == "" && request.Terminal == nil {
			go files.closeWhenUnused()
		} else {
			files.close()
		}
		after := readLimitHits()
		exit.HitProcessLimit, exit.HitMemoryLimit = after.processes > before.processes, after.memory > before.memory
		g.processes.retire(p)
		p.feed.finish(exit)
	}()

	<-left
	if !request.Keep && !p.hasExited() {
		hangUp(p.pid)
	}
	return nil
}

// abridge keeps a command line short enough to be listed in one frame.
func abridge(argv []string) (short []string) {
	room := wire.MaxGuestFrame / 4
	for _, word := range argv {
		if room <= 0 {
			break
		}
		short, room = append(short, word[:min(len(word), room)]), room-len(word)-4
	}
	return short
}

// run passes the process's output on until it ends.
func (p *process) run(timeout time.Duration) wire.Exit {
	var timedOut atomic.Bool
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() {
			if !p.hasExited() {
				timedOut.Store(true)
				familyOf(p.pid, p.mark).kill()
			}
		}).Stop()
	}
	var copying sync.WaitGroup
	for _, output := range p.files.outputs {
		copying.Go(func() { p.feed.copy(output) })
	}
	for !p.hasExited() {
		select {
		case <-p.stopped:
			if p.files.isJob() {
				p.feed.stopped()
			}
		case <-p.exited:
		}
	}
	// A process left in the background may keep the outputs open for good.
	for _, output := range p.files.outputs {
		_ = output.file.SetReadDeadline(time.Now())
	}
	copying.Wait()
	return wire.Exit{Status: p.status, TimedOut: timedOut.Load()}
}

func (g *guest) follow(stream *wire.Stream, request wire.Follow) error {
	p, err := g.processes.find(request.PID)
	if err == nil {
		<-p.feed.join(stream, request)
	}
	return err
}

// input has a stream of its own, so that a process which does not read holds nothing else up.
func (g *guest) input(stream *wire.Stream, request wire.Input) error {
	p, err := g.processes.find(request.PID)
	if err != nil {
		return err
	}
	if _, err := io.Copy(p.files.input, stream); err != nil {
		return err
	}
	if !request.KeepOpen {
		_ = p.files.input.Close()
	}
	return wire.Send(stream, wire.KindReply, nil)
}

func (g *guest) control(request wire.Control) (any, error) {
	p, err := g.processes.find(request.PID)
	ours := err == nil && !p.hasExited()
	sig := unix.SignalNum(request.Signal)
	switch {
	case ours && request.Size != nil:
		p.files.resize(*request.Size)
	case ours && sig == syscall.SIGKILL:
		familyOf(p.pid, unmarked).kill()
	case ours:
		_ = syscall.Kill(signalTarget(p.pid, request.Signal), sig)
	case request.PID <= 1 || request.Size != nil || syscall.Kill(request.PID, sig) != nil:
		return nil, wire.ErrNoProcess
	}
	return nil, nil
}

// signalTarget is the process group for the signals that a terminal sends, and else the process.
func signalTarget(pid int, name string) int {
	switch name {
	case "SIGINT", "SIGQUIT", "SIGSTOP", "SIGCONT":
		return -pid
	}
	return pid
}
