// Package console holds what the commands for programs share: their global
// flags, and errors with a code. It imports nothing heavy (see package quickrun).
package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Flags are the global flags.
type Flags struct {
	JSON, Quiet, Verbose bool
}

// Bind declares them.
func (f *Flags) Bind(flags *pflag.FlagSet) {
	toggle := func(name, short, usage string, set func() error) {
		flags.BoolFuncP(name, short, usage, func(value string) error {
			on, err := strconv.ParseBool(value)
			if on {
				return set()
			}
			return err
		})
	}
	noColor := func() error { return os.Setenv("NO_COLOR", "1") }
	flags.BoolVarP(&f.JSON, "json", "j", false, "print JSON, errors included")
	flags.BoolVarP(&f.Quiet, "quiet", "q", false, "print only results and errors")
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "also print details, and an error's code and causes")
	toggle("no-color", "", "use no colour, and set NO_COLOR for commands", noColor)
	toggle("ci", "", "the same as --json --quiet --no-color", func() error {
		f.JSON, f.Quiet = true, true
		return noColor()
	})
}

// Of finds the flags in a command line, also in one that is wrong otherwise.
func Of(args []string) (f Flags) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.BoolP("help", "h", false, "")
	f.Bind(flags)
	_ = flags.Parse(args) // what came before a mistake still counts
	return f
}

// Chatter returns streams for progress and notices, which --quiet drops.
func (f Flags) Chatter(streams ui.Streams) ui.Streams {
	if f.Quiet {
		if nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
			streams.Err = nowhere
		}
	}
	return streams
}

// Report is ui.Streams.Report with the codes and exit statuses of package provider.
func (f Flags) Report(streams ui.Streams, err error) int {
	if err == nil || errors.As(err, new(ui.ExitStatus)) || errors.Is(err, context.Canceled) {
		return streams.Report(err)
	}
	if errors.As(err, &ui.UsageError{}) {
		err = provider.WithCode(provider.CodeConfig, err)
	}
	coded := new(*provider.Classify(err))
	if coded.Suggestion == "" {
		coded.Suggestion = "run it again with --verbose to see more"
	}
	if f.JSON {
		_ = streams.JSON(coded) // the status says it too
	} else if errors.As(err, new(*wire.RemoteError)) {
		streams.Notice("%s", ui.OneLine(coded.Error()))
	} else {
		streams.Notice("%s", coded)
	}
	if f.Verbose {
		streams.Notice("error code %s", coded.Code)
		for cause := coded.Cause; cause != nil; cause = errors.Unwrap(cause) {
			streams.Notice("caused by %s", ui.OneLine(fmt.Sprintf("%T: %[1]v", cause)))
		}
	}
	return coded.Code.ExitStatus()
}
