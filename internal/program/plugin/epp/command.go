package epp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// exitGrace is how long after a command's timeout a plugin may take to report its end. Tests shorten it.
var exitGrace = 5 * time.Second

// command is a process or a terminal in a sandbox.
type command struct {
	*basic.Process
	box     *sandbox
	request wire.Exec
	// life ends when the command is given up, for the reason that interrupt was told.
	life      context.Context
	interrupt context.CancelCauseFunc
	pipe      *pipe
	// isTerminal means that pty.open made it.
	isTerminal bool
	// remote is set once the plugin has named the process.
	remote atomic.Pointer[remote]
}

type remote struct {
	conn   *conn
	stream *stream
}

// signalled is the reason for giving up a command that the user wanted to end.
type signalled syscall.Signal

func (s signalled) Error() string { return syscall.Signal(s).String() }

func (s *sandbox) Start(ctx context.Context, request wire.Exec) (provider.Process, error) {
	if !utf8.ValidString(strings.Join(slices.Concat(request.Argv, request.Env), " ") + string(request.Dir)) {
		return nil, provider.Unsupported("a command, variable or folder that is not UTF-8").Instead("put it in a script, and upload that")
	}
	c := &command{box: s, request: request, isTerminal: wantsShell(request)}
	c.request.Timeout = cmp.Or(request.Timeout, provider.MaxTimeout)
	run, err := c.begin(ctx)
	if err == nil {
		err = s.client.enter(&s.client.commands)
	}
	if err != nil {
		return nil, err
	}
	pid := firstMadePID + rand.IntN(firstMadePID)
	if r := c.remote.Load(); r != nil {
		pid = pidOf(r.stream.id)
	}
	c.life, c.interrupt = context.WithCancelCause(s.life)
	c.Process = basic.NewProcess(pid, func() { c.interrupt(nil) })
	s.track(pid, c)
	unhook := context.AfterFunc(s.life, c.HangUp)
	go func() {
		defer unhook()
		exit, err := c.outcome(time.Now(), run)
		s.track(pid, nil)
		s.client.commands.Done()
		c.End(exit, err)
	}()
	return c, nil
}

// begin starts the command if its id is needed now, and returns the rest of the work.
func (c *command) begin(ctx context.Context) (run func() (int, error), err error) {
	client := c.box.client
	switch {
	case c.isTerminal:
		return c.follow, c.openTerminal(ctx)
	case c.request.Keep:
		return c.follow, c.start(ctx)
	case !client.has(provider.FeatureStream) && !client.has(provider.FeatureExec):
		return nil, provider.Unsupported(provider.FeatureExec)
	case !c.request.NoInput && !c.rawKeys() && !ui.IsTerminal(client.host.Streams.In):
		c.pipe = newPipe()
		return c.runPiped, nil
	case client.has(provider.FeatureStream):
		return c.follow, c.start(ctx)
	}
	return func() (int, error) { return c.runWhole(nil) }, nil
}

// rawKeys reports whether the caller has put its terminal in raw mode, for a command that will have none.
func (c *command) rawKeys() bool {
	return !c.isTerminal && c.request.Terminal != nil && c.request.Terminal.Stdin
}

func (c *command) params() params {
	argv, env := []string(c.request.Argv), map[string]string{}
	if len(argv) == 0 {
		argv = []string{"/bin/sh"}
	}
	for _, entry := range c.request.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return c.box.with(params{
		"cmd": argv[0], "args": argv[1:], "env": env, "cwd": string(c.request.Dir), "user": c.request.User, "timeout": seconds(c.request.Timeout),
	})
}

func (c *command) start(ctx context.Context) error {
	return c.open(ctx, provider.FeatureStream, request{method: "exec.start", params: c.params(), timeout: c.request.Timeout + exitGrace})
}

func (c *command) open(ctx context.Context, feature provider.Feature, r request) error {
	conn, err := c.box.client.connFor(ctx, feature)
	if err != nil {
		return err
	}
	r.stream = newStream(c.request.Keep && !c.isTerminal)
	if err := conn.open(ctx, r); err != nil {
		return c.box.noted(err)
	}
	c.remote.Store(&remote{conn, r.stream})
	return nil
}

// follow passes a started process's output on. The deadline is also kept here, since a plugin may ignore it.
func (c *command) follow() (int, error) {
	r := c.remote.Load()
	deadline, cancel := context.WithTimeout(context.Background(), c.request.Timeout+exitGrace)
	defer cancel()
	for {
		e, err := r.conn.next(c.life, r.stream, deadline.Done())
		if err != nil || e.isExit {
			r.stream.close()
			if err != nil && !isClosed(r.stream.ended) && !isClosed(r.conn.dead) {
				c.leave(err)
			}
			return e.status, err
		}
		c.print(e.data, e.isStderr)
	}
}

// leave ends a process whose output is no longer read, or says that it could not.
func (c *command) leave(why error) {
	client := c.box.client
	if c.request.Keep && !c.isTerminal && errors.Is(why, context.Canceled) {
		if !client.has(provider.FeatureProcesses) {
			client.notice("does not manage processes, so a command in the background may end when agentbox does")
		}
	} else if c.stop() != nil {
		client.notice("could not stop the command, so it may run on")
	}
}

type wholeRun struct {
	Status         float64 `json:"exit_code"`
	Stdout, Stderr text
}

func (s *sandbox) run(ctx context.Context, in params, timeout time.Duration) (result wholeRun, err error) {
	conn, err := s.client.connFor(ctx, provider.FeatureExec)
	if err == nil {
		err = conn.call(ctx, request{method: "exec.run", params: in, timeout: timeout + exitGrace}, &result)
	}
	return result, s.noted(err)
}

// runWhole gets all the output at the end.
func (c *command) runWhole(stdin []byte) (int, error) {
	in := c.params()
	if len(stdin) > 0 {
		in["stdin"] = string(stdin)
	}
	result, err := c.box.run(c.life, in, c.request.Timeout)
	c.print([]byte(result.Stdout), false)
	c.print([]byte(result.Stderr), true)
	return int(result.Status), err
}

func (c *command) print(data []byte, isStderr bool) {
	send, onRawTerminal := c.Stdout, c.rawKeys()
	if isStderr {
		send, onRawTerminal = c.Stderr, onRawTerminal && c.request.Terminal.Stderr
	}
	if onRawTerminal {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	if len(data) > 0 {
		send(data)
	}
}

// outcome runs the command, and reads the ways in which plugins report a signal or a timeout.
func (c *command) outcome(began time.Time, run func() (int, error)) (wire.Exit, error) {
	const byTimeoutProgram, bySignal = 124, 128
	status, err := run()
	if err != nil && c.life.Err() != nil {
		err = context.Cause(c.life)
	}
	var sig signalled
	overdue := time.Since(began) >= c.request.Timeout-c.request.Timeout/10
	switch {
	case errors.As(err, &sig):
		return wire.Exit{Status: bySignal + int(sig)}, nil
	case errors.Is(err, context.DeadlineExceeded), provider.Is(err, provider.CodeTimeout), overdue && refusedWith(err, rpcTimeout):
		return wire.Exit{Status: bySignal + int(syscall.SIGKILL), TimedOut: true}, nil
	case status < 0:
		status = bySignal - status
	}
	return wire.Exit{Status: status, TimedOut: overdue && (status == byTimeoutProgram || status > bySignal)}, err
}
