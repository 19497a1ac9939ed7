package programcmd

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/client/session"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

func (a *app) createCommand() *cobra.Command {
	var request provider.CreateRequest
	var seconds, patience float64
	var env, metadata, uploads []string
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Start a sandbox, and print its id",
		Example: "  agentbox sandbox create\n  agentbox sandbox create --timeout 3600 -e MODE=test --upload ./src",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := a.configure(cmd, map[string]string{"template": "template", "timeout": "timeout"}); err != nil {
				return err
			}
			if request.Timeout, err = lifetime(seconds); err != nil {
				return err
			}
			if env, err = session.Variables(env); err != nil {
				return err
			}
			if request.Env, err = pairs("--env", env); err != nil {
				return err
			}
			if request.Metadata, err = pairs("--metadata", metadata); err != nil {
				return err
			}
			for _, path := range uploads {
				if _, err := os.Stat(path); err != nil {
					return err
				}
			}
			ctx, cancel, err := within(cmd.Context(), patience)
			if err != nil {
				return err
			}
			defer cancel()
			return a.withProviders(func(board *providers.Switchboard) error { return a.create(ctx, board, request, uploads) })
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&request.Template, "template", "T", provider.DefaultTemplate, "the `NAME` of a template, or of any Linux image")
	flags.Float64VarP(&seconds, "timeout", "t", provider.DefaultTimeout.Seconds(), "end the sandbox after `SECONDS`")
	flags.Float64Var(&patience, "request-timeout", 0, "give up if it is not ready after `SECONDS`")
	acceptYes(cmd)
	flags.StringArrayVarP(&env, "env", "e", nil, "set `K=V` for every command; K alone copies the host's value")
	flags.StringArrayVarP(&metadata, "metadata", "m", nil, "label the sandbox with `K=V`")
	flags.StringArrayVarP(&uploads, "upload", "u", nil, "copy the file at `PATH`, or a folder's content, to the working folder")
	flags.Float64Var(&request.CPUs, "cpu", 0, "use at most this many `CORES`")
	flags.Int64Var(&request.MemoryMB, "memory", 0, "use at most this many `MiB` of memory")
	flags.BoolVar(&request.Offline, "offline", false, "allow no outbound connection")
	_ = cmd.RegisterFlagCompletionFunc("template", a.completeTemplates)
	return cmd
}

func (a *app) create(ctx context.Context, board *providers.Switchboard, request provider.CreateRequest, uploads []string) error {
	began := time.Now()
	box, err := board.Create(ctx, request)
	if err != nil {
		return err
	}
	defer box.Close()
	if a.out.Verbose {
		a.Notice("sandbox %s started from %s in %v", box.ID(), request.Template, time.Since(began).Round(time.Millisecond))
	}
	for _, path := range uploads {
		if err == nil {
			_, err = operate.Upload(ctx, box, path, "./")
		}
	}
	if err == nil {
		err = a.printID(ctx, board, box)
	}
	if err != nil { // nobody has its id
		return errors.Join(err, box.Kill(context.WithoutCancel(ctx)))
	}
	return nil
}

func (a *app) printID(ctx context.Context, board *providers.Switchboard, box provider.Sandbox) error {
	if !a.out.JSON {
		usual, err := board.Usual()
		return errors.Join(err, a.result(nil, board.Shown(usual, box.ID())))
	}
	record, err := box.Record(ctx)
	if err != nil {
		return err
	}
	return a.JSON(a.shown(record, isProject(box)))
}
