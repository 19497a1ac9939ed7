package quickrun

import (
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/program/execute"
	"github.com/agentbox-cli/agentbox/internal/program/provider/supervised"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// init answers `agentbox sandbox exec` for a program's sandbox whose supervisor is there.
func init() {
	if len(os.Args) < 3 || os.Args[1] != "sandbox" || os.Args[2] != "exec" {
		return
	}
	var options execute.Options
	var out console.Flags
	flags := pflag.NewFlagSet("exec", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options.Bind(flags)
	out.Bind(flags)
	st, err := state.Locate()
	if err != nil || flags.Parse(os.Args[3:]) != nil || flags.NArg() < 2 || flags.ArgsLenAtDash() != 1 {
		return
	}
	request, err := options.Request(flags.Args()[1:])
	if err != nil {
		return
	}
	if box, _ := supervised.Dial(st, supervised.Unprefixed(st, flags.Arg(0))); box != nil {
		streams := ui.Standard()
		os.Exit(out.Report(streams, options.Run(context.Background(), streams, out, box, request)))
	}
}
