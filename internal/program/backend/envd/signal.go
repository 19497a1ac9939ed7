package envd

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// signalScript does what SendSignal does not: that has only TERM and KILL, and reaches only a process that envd started.
//
//go:embed signal.sh
var signalScript string

// noProcessStatus is the script's.
const noProcessStatus = 3

// Signal implements provider.Processes. For a started process, the signal also reaches what that started, as a terminal's would.
func (c *Client) Signal(ctx context.Context, pid int, sig syscall.Signal) error {
	_, isStarted := c.inlets.Load(pid)
	if !isStarted {
		all, err := c.Processes(ctx)
		if err != nil {
			return err
		}
		isStarted = slices.ContainsFunc(all, func(p wire.ProcessInfo) bool { return p.PID == pid })
	}
	switch {
	case !isStarted:
		return c.signal(ctx, pid, sig, "process")
	case sig == syscall.SIGKILL:
		return c.kill(ctx, pid)
	}
	return c.signal(ctx, pid, sig, "both")
}

// kill ends a started process, even in a sandbox that can start no script.
func (c *Client) kill(ctx context.Context, pid int) error {
	_ = c.signal(ctx, pid, syscall.SIGKILL, "descendants")
	message := about(pid)
	message.Signal = "SIGNAL_SIGKILL"
	return c.call(ctx, e2bwire.ProcessService+"SendSignal", "", message, nil)
}

func (c *Client) signal(ctx context.Context, pid int, sig syscall.Signal, who string) error {
	err := c.script(ctx, wire.Root, killTimeout/2, signalScript, strings.TrimPrefix(unix.SignalName(sig), "SIG"), strconv.Itoa(pid), who)
	if failed := new(scriptError); errors.As(err, &failed) && failed.status == noProcessStatus {
		return fmt.Errorf("%w: %d", wire.ErrNoProcess, pid)
	}
	return provider.WithCode(provider.CodeExec, err)
}

type scriptError struct {
	status int
	stderr string
}

func (e *scriptError) Error() string {
	return cmp.Or(e.stderr, fmt.Sprint("a command in the sandbox ended with status ", e.status))
}

// script runs a script of our own to its end. It is left to envd to kill one, since killing takes a script.
func (c *Client) script(ctx context.Context, user string, timeout time.Duration, script string, args ...string) error {
	command := e2bwire.Command{Cmd: "/bin/sh", Args: append([]string{"-c", script, scriptName}, args...), Cwd: "/"}
	p, err := c.attach(ctx, "Start", user, timeout, e2bwire.StartRequest{Process: command})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.HangUp)()
	output := &capped.Head{Limit: provider.MaxQuote}
	exit, err := p.Wait(provider.Output{Stdout: output, Stderr: output})
	if err == nil && exit.Status != 0 {
		return &scriptError{status: exit.Status, stderr: provider.Secrets{}.Quote(string(output.Data))}
	}
	return err
}
