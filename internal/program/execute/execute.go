// Package execute is the workflow of `agentbox sandbox exec`. It imports nothing heavy (see package quickrun).
package execute

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Options are the flags of the command.
type Options struct {
	Dir, User          string
	Env                []string
	Timeout            float64
	Background, Stream bool

	flags *pflag.FlagSet
}

// BindPlace declares the flags that say where and as whom a process runs.
func (o *Options) BindPlace(flags *pflag.FlagSet) {
	o.flags = flags
	flags.StringVar(&o.Dir, "cwd", "", "start in this `FOLDER` of the sandbox")
	flags.StringArrayVarP(&o.Env, "env", "e", nil, "set `K=V`; K alone copies the host's value")
	flags.StringVar(&o.User, "user", "", "run as the account with this `NAME`, such as user or root")
}

// Bind declares all the flags.
func (o *Options) Bind(flags *pflag.FlagSet) {
	o.BindPlace(flags)
	flags.Float64VarP(&o.Timeout, "timeout", "t", operate.DefaultExecTimeout.Seconds(),
		"kill the command and its children after `SECONDS`; 0 is never, as is the default in the background")
	flags.BoolVar(&o.Background, "background", false, "print the process id, and leave the command running")
	flags.BoolVar(&o.Stream, "stream", false, "pass the output on as it comes, even with --json")
}

// Request checks the flags.
func (o *Options) Request(command []string) (wire.Exec, error) {
	command = operate.Command(command)
	timeout, err := operate.Seconds(o.Timeout)
	if o.Background && !o.flags.Changed("timeout") {
		timeout = 0
	}
	if o.Background && o.Stream {
		err = provider.Invalid("a command in the background cannot stream", "use --background or --stream")
	}
	env, envErr := session.Variables(o.Env)
	return wire.Exec{Argv: command, Env: slices.Concat(session.Env(), env), Dir: []byte(o.Dir), User: o.User, Timeout: timeout}, errors.Join(err, envErr)
}

// Run yields ui.ExitStatus for a command that fails.
func (o *Options) Run(ctx context.Context, streams ui.Streams, out console.Flags, box provider.Processes, request wire.Exec) error {
	switch {
	case o.Background:
		pid, err := operate.Background(ctx, box, request)
		if err != nil {
			return notStarted(streams, out, err)
		} else if out.JSON {
			return streams.JSON(map[string]int{"pid": pid})
		}
		_, err = fmt.Fprintln(streams.Out, pid)
		return err
	case out.JSON && !o.Stream:
		return collect(ctx, streams, out, box, request)
	}
	began := time.Now()
	// From here on, signals are the command's.
	exit, err := session.Run(context.WithoutCancel(ctx), box, request, streams)
	if err != nil {
		return notStarted(streams, out, err)
	}
	if out.Verbose {
		streams.Notice("the command ended with status %d after %v", exit.Status, time.Since(began).Round(time.Millisecond))
	}
	tellLimits(streams, exit)
	switch {
	case exit.TimedOut:
		return operate.TimedOut(request.Timeout)
	case exit.Status != 0:
		return statusOf(exit.Status)
	}
	return nil
}

// outcome is what --json prints. It has an error's fields too after a timeout.
type outcome struct {
	Stdout    string  `json:"stdout"`
	Stderr    string  `json:"stderr"`
	ExitCode  int     `json:"exit_code"`
	Seconds   float64 `json:"execution_time"`
	Truncated bool    `json:"truncated"`
	*provider.Error
}

func collect(ctx context.Context, streams ui.Streams, out console.Flags, box provider.Processes, request wire.Exec) error {
	var stdin io.Reader
	if !ui.IsTerminal(streams.In) {
		stdin = streams.In
	}
	result, err := operate.Run(ctx, box, request, stdin)
	if err != nil {
		return notStarted(streams, out, err)
	}
	tellLimits(streams, result.Exit)
	shown := outcome{string(result.Stdout), string(result.Stderr), result.Exit.Status, result.Elapsed.Seconds(), result.Cut, nil}
	status := result.Exit.Status
	if result.Exit.TimedOut {
		shown.Error, status = operate.TimedOut(request.Timeout), provider.CodeTimeout.ExitStatus()
	}
	if err := streams.JSON(shown); err != nil || status == 0 {
		return err
	}
	return statusOf(status)
}

// statusOf keeps a failure a failure, whatever number the sandbox sent.
func statusOf(status int) ui.ExitStatus { return ui.ExitStatus(max(uint8(status), 1)) }

// notStarted keeps the status that a shell gives to a program that it cannot run.
func notStarted(streams ui.Streams, out console.Flags, err error) error {
	var remote *wire.RemoteError
	if !errors.As(err, &remote) || remote.Status == 0 {
		return err
	}
	out.Report(streams, provider.WithCode(provider.CodeExec, err))
	return statusOf(remote.Status)
}

func tellLimits(streams ui.Streams, exit wire.Exit) {
	if exit.HitProcessLimit {
		streams.Notice("the sandbox hit its process limit")
	}
	if exit.HitMemoryLimit {
		streams.Notice("the sandbox hit its memory limit, and a process was killed")
	}
}
