// Package quickrun answers `agentbox run` while the program is still being initialised.
//
// Compose and its dependencies take about 20 ms to initialise, several times
// what joining a sandbox needs, and only a supervisor uses them. Go initialises
// a package as soon as its imports are ready, lowest import path first, so this
// one comes before nearly all of them. Anything unusual is left to package cli,
// which calls the same workflow: the order is only ever a matter of speed.
package quickrun

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/agentbox-cli/agentbox/internal/client/launch"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func init() {
	if len(os.Args) == 5 && os.Args[1] == launch.SuperviseCommand {
		launch.HeadStart()
	}
	if len(os.Args) < 2 || os.Args[1] != "run" {
		return
	}
	var options launch.Options
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options.Bind(flags)
	st, err := state.Locate()
	if err != nil || flags.Parse(os.Args[2:]) != nil {
		return
	}
	options.Command = flags.Args()
	streams := ui.Standard()
	if err := launch.Run(context.Background(), streams, st, options); !errors.Is(err, project.ErrNotFound) {
		os.Exit(streams.Report(err))
	}
}
