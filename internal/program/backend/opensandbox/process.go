package opensandbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"
	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	inputPiece = 256 << 10
	// parting bounds the tidying up after a command.
	parting = 5 * time.Second
)

// session is one command. It runs in a shell, because the SDK's RunCommand has no stdin, and gives output as lines without their ends.
type session struct {
	box     *sandbox
	shell   *shell
	request wire.Exec
	began   time.Time
	process *basic.Process
	ended   atomic.Bool

	stdout, stderr marked
	closeInput     func() error
}

func (b *sandbox) Start(ctx context.Context, request wire.Exec) (provider.Process, error) {
	if err := checkUser(request.User); err != nil {
		return nil, err
	}
	mark := "\x1e" + rand.Text()
	s := &session{box: b, request: request, stdout: marked{mark: []byte(mark)}, stderr: marked{mark: []byte(mark)}}
	script, err := b.stage(ctx, strings.NewReader(scriptFor(request, mark)))
	if err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var pid int
	err = b.call(ctx, func(daemon *execd) (err error) {
		if s.shell, err = openShell(starting, daemon, b.server.client, isTyped(request)); err != nil {
			return err
		}
		if pid, err = s.launch(starting, script); err != nil {
			_, _ = s.shell.socket.CloseNow(), s.shell.remove(context.WithoutCancel(ctx))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.process = basic.NewProcess(pid, s.release)
	s.closeInput = sync.OnceValue(func() error { return s.shell.write(context.Background(), []byte("\n")) })
	b.sessions.Store(pid, s)
	if request.NoInput && !isTyped(request) {
		_ = s.closeInput() // a lost connection shows in the output
	}
	go func() { s.process.End(s.follow()) }()
	return s.process, nil
}

// launch drops the prompt and the echo that come before the command.
func (s *session) launch(ctx context.Context, script string) (pid int, err error) {
	if isTyped(s.request) {
		err = s.shell.resize(ctx, s.request.Terminal.Size)
	}
	if s.began = time.Now(); err == nil {
		err = s.shell.write(ctx, []byte("unset HISTFILE; exec bash "+script+"\n"))
	}
	for err == nil {
		var data []byte
		var isStderr bool
		if data, isStderr, err = s.shell.read(ctx); isStderr && len(s.stderr.held) < maxFrame {
			// The two outputs are not in order, so this may be the command's already.
			s.stderr.held = append(s.stderr.held, data...)
		} else if isStderr {
			err = errors.New("output from before the command")
		} else if _, pid, found := s.stdout.next(data); found && pid > 1 {
			return pid, nil
		}
	}
	return 0, fmt.Errorf("the command did not start, which needs bash in the image: %w", err)
}

// follow passes the output on until each has ended in its mark.
func (s *session) follow() (wire.Exit, error) {
	status, open := 0, map[bool]bool{false: true, true: !isTyped(s.request)}
	pass := func(data []byte, isStderr bool) {
		if !open[isStderr] {
			return
		}
		from, send := &s.stdout, s.process.Stdout
		if isStderr {
			from, send = &s.stderr, s.process.Stderr
		}
		output, number, found := from.next(data)
		if len(output) > 0 {
			send(output)
		}
		if found {
			status, open[isStderr] = number, false
		}
	}
	pass(nil, false)
	pass(nil, true)
	for open[false] || open[true] {
		data, isStderr, err := s.shell.read(context.Background()) // release ends it
		if errors.Is(err, shellExit(-1)) && isTyped(s.request) {  // there it shares the command's process group
			status = basic.KilledStatus
			break
		} else if err != nil {
			return wire.Exit{}, s.whyLost(err)
		}
		pass(data, isStderr)
	}
	s.ended.Store(true)
	timeout := s.request.Timeout
	return wire.Exit{Status: status, TimedOut: status == basic.KilledStatus && timeout > 0 && time.Since(s.began) >= timeout}, nil
}

func (s *session) whyLost(err error) error {
	if _, followed := s.box.sessions.Load(s.process.PID()); !followed {
		return context.Canceled
	}
	if asleep := s.box.checkAwake(context.Background()); asleep != nil {
		return asleep
	}
	return &provider.Error{
		Code: provider.CodeConnection, Message: "lost the command before its end: " + s.box.server.secrets.Quote(err.Error()), Suggestion: "run it again, and read its output without long pauses",
	}
}

// release leaves a kept command running. execd goes on reading its output.
func (s *session) release() {
	s.box.sessions.Delete(s.process.PID())
	ctx, cancel := context.WithTimeout(context.Background(), parting)
	defer cancel()
	ended := s.ended.Load()
	if ended || !s.request.Keep {
		if !ended && !isTyped(s.request) { // a terminal is hung up by its removal
			_ = s.box.Signal(ctx, s.process.PID(), syscall.SIGKILL)
		}
		_ = s.shell.remove(ctx)
	}
	_ = s.shell.socket.CloseNow()
}

func (b *sandbox) session(pid int) (*session, error) {
	if running, found := b.sessions.Load(pid); found {
		return running.(*session), nil
	}
	return nil, wire.ErrNoProcess
}

func (b *sandbox) Input(ctx context.Context, request wire.Input, data io.Reader) error {
	s, err := b.session(request.PID)
	if err != nil {
		return err
	}
	for buffer := make([]byte, inputPiece); ctx.Err() == nil; {
		n, readErr := data.Read(buffer)
		piece := buffer[:n]
		if !isTyped(s.request) {
			piece = append(fmt.Appendf(nil, "%d\n", n), piece...)
		}
		if n > 0 {
			// A cancelled write would close the socket, and lose the output.
			if err := s.shell.write(context.WithoutCancel(ctx), piece); err != nil {
				return errors.Join(wire.ErrNoProcess, err)
			}
		}
		if errors.Is(readErr, io.EOF) && !request.KeepOpen && !isTyped(s.request) {
			return s.closeInput()
		} else if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
	return ctx.Err()
}

func (b *sandbox) Resize(ctx context.Context, pid int, size wire.Size) error {
	s, err := b.session(pid)
	if err != nil {
		return err
	}
	return s.shell.resize(ctx, size)
}

// Signal reaches a command's whole process group, or else the one process. It does not use the socket, where it would wait behind unread input.
func (b *sandbox) Signal(ctx context.Context, pid int, sig syscall.Signal) error {
	if pid <= 1 {
		return wire.ErrNoProcess
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	command := fmt.Sprintf("kill -s %[1]s -- -%[2]d || kill -s %[1]s %[2]d", strings.TrimPrefix(unix.SignalName(sig), "SIG"), pid)
	var last string
	over := errors.New("execd lingers after the last event")
	err := b.call(ctx, func(daemon *execd) error {
		err := daemon.RunCommand(ctx, sdk.RunCommandRequest{Command: command}, func(sent sdk.StreamEvent) error {
			var event struct{ Type string }
			if _ = json.Unmarshal([]byte(sent.Data), &event); event.Type == "error" || event.Type == "execution_complete" {
				last = event.Type
				return over
			}
			return nil
		})
		if errors.Is(err, over) {
			return nil
		}
		return err
	})
	if last == "error" {
		return wire.ErrNoProcess
	}
	return err
}
