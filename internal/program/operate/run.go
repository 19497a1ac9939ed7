// Package operate runs commands and copies files with the calls of package provider.
// It imports nothing heavy (see package quickrun).
package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// DefaultExecTimeout is how long a command may run.
	DefaultExecTimeout = time.Minute
	// MaxOutput is how many bytes Run keeps of each output.
	MaxOutput = 8 << 20
)

// Seconds turns a caller's number into a timeout. 0 stays 0, for the caller to give its meaning.
func Seconds(seconds float64) (time.Duration, error) {
	if !(seconds >= 0 && seconds <= provider.MaxTimeout.Seconds()) {
		return 0, provider.Invalid(fmt.Sprintf("a timeout of %g seconds is out of range", seconds), fmt.Sprintf("give a positive number, at most %g", provider.MaxTimeout.Seconds()))
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// Shell is the command that runs a script: in bash, or in sh where the image has no bash.
func Shell(script string) []string {
	return []string{"/bin/sh", "-c", `[ -x /bin/bash ] && exec /bin/bash -c "$0"; exec /bin/sh -c "$0"`, script}
}

// Command takes one word with spaces or shell syntax in it for a script. Anything else needs no shell.
func Command(words []string) []string {
	if len(words) == 1 && strings.ContainsAny(words[0], " \t\n|&;<>()$`*?") {
		return Shell(words[0])
	}
	return words
}

// Result is a command that has ended. A status that is not 0, and a timeout, are in Exit and are no error.
type Result struct {
	Stdout, Stderr []byte
	// Cut means that an output was longer than what is kept of it.
	Cut     bool
	Exit    wire.Exit
	Elapsed time.Duration
}

// Run runs a command to its end. stdin may be nil. When ctx ends, it hangs up on the command.
func Run(ctx context.Context, box provider.Processes, request wire.Exec, stdin io.Reader) (Result, error) {
	began := time.Now()
	request.NoInput = stdin == nil
	process, err := box.Start(ctx, request)
	if err != nil {
		return Result{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	context.AfterFunc(ctx, process.HangUp)
	if stdin != nil {
		go func() {
			// A command need not read its input, but a back end must not drop it.
			if err := box.Input(ctx, wire.Input{PID: process.PID()}, stdin); errors.Is(err, errors.ErrUnsupported) {
				cancel(err)
			}
		}()
	}
	stdout, stderr := &capped.Head{Limit: MaxOutput}, &capped.Head{Limit: MaxOutput}
	exit, err := process.Wait(provider.Output{Stdout: stdout, Stderr: stderr})
	if cause := context.Cause(ctx); err != nil || errors.Is(cause, errors.ErrUnsupported) {
		err = cmp.Or(cause, err)
	}
	return Result{Stdout: stdout.Data, Stderr: stderr.Data, Cut: stdout.Cut || stderr.Cut, Exit: exit, Elapsed: time.Since(began)}, err
}

// Background starts a command that goes on without its caller, and returns its pid.
func Background(ctx context.Context, box provider.Processes, request wire.Exec) (int, error) {
	request.Keep, request.NoInput = true, true
	process, err := box.Start(ctx, request)
	if err != nil {
		return 0, err
	}
	process.HangUp()
	return process.PID(), nil
}

// TimedOut is the error for a command that was killed at its timeout.
func TimedOut(timeout time.Duration) *provider.Error {
	return &provider.Error{
		Code: provider.CodeTimeout, Message: fmt.Sprintf("the command was killed at its timeout of %g seconds", timeout.Seconds()),
		Suggestion: "give it a longer timeout, or run it in the background",
	}
}
