package quickrun

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/program/console"
	"github.com/agentbox-cli/agentbox/internal/program/execute"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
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
	if box, _ := supervised.Dial(st, supervisedID(st, flags.Arg(0))); box != nil {
		streams := ui.Standard()
		os.Exit(out.Report(streams, options.Run(context.Background(), streams, out, box, request)))
	}
}

// supervisedID is empty unless the name surely leads to the provider that made the sandbox.
func supervisedID(st state.Dir, name string) string {
	chosen, id, hasPrefix := strings.Cut(name, ":")
	if !hasPrefix {
		chosen, id = evidentDefault(st), name
	}
	if maker, found := supervised.MakerOf(st, id); found && maker.Provider == chosen {
		return id
	}
	return ""
}

// evidentDefault is the default provider, or empty if that takes a YAML parser to tell.
func evidentDefault(st state.Dir) string {
	if chosen := os.Getenv("AGENTBOX_PROVIDER"); chosen != "" {
		return chosen
	}
	config, err := textfile.ReadFile(st.Config())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	for line := range strings.Lines(string(config)) {
		if !strings.HasPrefix(line, "#") && strings.Count(line, "provider") > strings.Count(line, "providers") {
			return ""
		}
	}
	return provider.Default
}
