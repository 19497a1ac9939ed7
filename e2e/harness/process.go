package harness

import (
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a command that runs beside the test.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr output
	// seen is how much of stdout Expect has passed.
	seen  int
	ended chan struct{}
	err   error
}

// Start starts agentbox with a pipe for its input.
func (p *Project) Start(args ...string) *Process {
	p.t.Helper()
	cmd := p.Command(Binary(p.t), args...)
	stdin, err := cmd.StdinPipe()
	require.NoError(p.t, err)
	process := p.start(cmd)
	process.stdin = stdin
	return process
}

// Hold runs `agentbox run FLAGS` and returns once the session is up. The sandbox then lives until End.
func (p *Project) Hold(flags ...string) *Process {
	p.t.Helper()
	process := p.Start(append(append([]string{"run"}, flags...), "--", "sh", "-c", "echo holding; exec cat")...)
	process.expect("holding\n", commandPatience)
	return process
}

func (p *Project) start(cmd *exec.Cmd) *Process {
	p.t.Helper()
	process := &Process{t: p.t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &process.stdout, &process.stderr
	require.NoError(p.t, cmd.Start())
	process.watch(func() {})
	return process
}

// watch reaps the process, and kills it if it outlives the test. drain returns when all output has arrived.
func (p *Process) watch(drain func()) {
	go func() {
		p.err = p.cmd.Wait()
		drain()
		close(p.ended)
	}()
	p.t.Cleanup(func() {
		if p.Running() {
			_ = syscall.Kill(-p.Pid(), syscall.SIGKILL)
			<-p.ended
		}
	})
}

// Pid is the process id on the host.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Send writes to the process's input.
func (p *Process) Send(text string) {
	p.t.Helper()
	_, err := io.WriteString(p.stdin, text)
	require.NoError(p.t, err, "%s", p.soFar())
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Expect waits for text on stdout after the previous match, and returns what came between the two.
func (p *Process) Expect(text string) string {
	p.t.Helper()
	return p.expect(text, patience)
}

func (p *Process) expect(text string, limit time.Duration) string {
	p.t.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(5 * time.Millisecond) {
		more := p.Running() && time.Now().Before(deadline)
		if before, _, found := strings.Cut(p.Unread(), text); found {
			p.seen += len(before) + len(text)
			return before
		}
		if !more {
			p.t.Fatalf("%q did not appear\n%s", text, p.soFar())
		}
	}
}

// Unread is what has come on stdout since the previous match of Expect.
func (p *Process) Unread() string { return p.Stdout()[p.seen:] }

// Stdout is all that the process has written there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is all that the process has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// CloseInput ends the process's input.
func (p *Process) CloseInput() { _ = p.stdin.Close() }

// End closes the process's input and waits for it.
func (p *Process) End() Result {
	p.t.Helper()
	p.CloseInput()
	return p.Wait()
}

// Wait waits for the process to end by itself.
func (p *Process) Wait() Result {
	p.t.Helper()
	return p.wait(commandPatience)
}

func (p *Process) wait(limit time.Duration) Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(limit):
		p.t.Fatalf("still running after %v\n%s", limit, p.soFar())
	}
	if exit := new(exec.ExitError); !errors.As(p.err, &exit) {
		require.NoError(p.t, p.err, "%s", p.soFar())
	}
	return p.soFar()
}

// soFar has the status -1 while the process runs.
func (p *Process) soFar() Result {
	status := -1
	if !p.Running() {
		status = p.cmd.ProcessState.ExitCode()
		if wait := p.cmd.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
			status = 128 + int(wait.Signal())
		}
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Status: status, t: p.t, command: strings.Join(p.cmd.Args[1:], " ")}
}

// Eventually waits until done returns true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain until %s", patience, what)
		}
	}
}
