package programcmd

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/internal/program/template/builder"
	"github.com/agentbox-cli/agentbox/internal/program/template/source"
)

func (t templateApp) buildTemplate() *cobra.Command {
	var overrides source.Options
	var options builder.Options
	var seconds float64
	var target string
	cmd := &cobra.Command{
		Use:     "build [DIR]",
		Aliases: []string{"deploy"},
		Short:   "Build the template in a folder, and print its name",
		Example: "  agentbox template build web\n  agentbox template build web --alias web-next --build steps",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := source.Read(append(args, ".")[0], overrides)
			if err != nil {
				return err
			}
			ctx, cancel, err := within(cmd.Context(), seconds)
			if err != nil {
				return err
			}
			defer cancel()
			if err = t.build(ctx, s, options, target); errors.Is(err, context.DeadlineExceeded) {
				return &provider.Error{Code: provider.CodeSlowBuild, Message: "the build did not end within its timeout", Suggestion: "raise --timeout"}
			}
			return err
		},
	}
	acceptYes(cmd)
	flags := cmd.Flags()
	flags.StringVar((*string)(&overrides.Mode), "build", string(template.Auto), "the `MODE`: dockerfile, steps, or auto for the Dockerfile if there is one")
	flags.StringVarP(&overrides.Name, "alias", "a", "", "give the template this `NAME`")
	flags.StringVarP(&overrides.Dockerfile, "file", "f", "", "use the Dockerfile at `PATH`")
	flags.Float64Var(&overrides.Resources.CPUs, "cpu", 0, "limit its sandboxes to this many `CORES`")
	flags.Int64Var(&overrides.Resources.MemoryMB, "memory", 0, "limit its sandboxes to this many `MiB`")
	flags.StringVar(&overrides.Start, "start-cmd", "", "start this `SCRIPT` in each sandbox")
	flags.StringVar(&overrides.Ready, "ready-cmd", "", "a sandbox is ready when this `SCRIPT` succeeds")
	flags.StringVarP(&target, "tag", "t", "", "also give the image this `NAME` in the engine")
	flags.StringVar(&options.Platform, "platform", "", "build for this `PLATFORM`, such as linux/arm64")
	flags.BoolVar(&options.NoCache, "force", false, "run every step again")
	flags.BoolVar(&options.WithSecrets, "with-secret-files", false, "let the build read files such as .env and *.pem")
	flags.Float64Var(&seconds, "timeout", 0, "give up after `SECONDS`")
	return cmd
}

func (t templateApp) build(ctx context.Context, s source.Source, options builder.Options, tag string) error {
	return t.withBuilder(ctx, func(b builder.Builder) error {
		built, err := b.Build(ctx, s, options)
		if err == nil && tag != "" {
			err = b.Engine.Tag(ctx, built.Image, tag)
		}
		if err != nil {
			return err
		}
		b.Streams.Notice("built; start it with `agentbox sandbox create --template %s`", built.Name)
		return t.result(built, built.Name)
	})
}
