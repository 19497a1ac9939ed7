package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func init() { register(engineCommand) }

func engineCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "engine",
		Short:   "Serve sandboxes over HTTP, also to E2B's SDKs",
		Example: "  eval \"$(agentbox engine env)\"\n  node program-that-uses-e2b.mjs",
		GroupID: groupSandbox,
	}
	b := &boxApp{app: app, out: programFlags(cmd)}
	cmd.AddCommand(b.engineServeCommand(), b.engineEnvCommand(), b.engineStatusCommand(), b.engineStopCommand())
	return cmd
}

type engineFlags struct {
	port uint16
	idle float64
}

func (f *engineFlags) bind(b *boxApp, cmd *cobra.Command) *cobra.Command {
	b.bindProvider(cmd)
	cmd.Flags().Uint16Var(&f.port, "port", 0, "listen on port `N` (default: that of the last time, or any free one)")
	cmd.Flags().Float64Var(&f.idle, "idle-timeout", httpapi.DefaultIdleTimeout.Seconds(), "exit after this many `SECONDS` with no request open; 0 means never")
	return cmd
}

func (b *boxApp) engineServeCommand() *cobra.Command {
	var flags engineFlags
	return flags.bind(b, &cobra.Command{
		Use: "serve", Short: "Run the engine in the foreground, on 127.0.0.1", Example: "  agentbox engine serve --port 8700 --idle-timeout 0", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			idle, err := operate.Seconds(flags.idle)
			if err != nil {
				return err
			}
			return httpapi.Serve(cmd.Context(), b.host(b.Streams), b.choice, int(flags.port), idle)
		},
	})
}

func (b *boxApp) engineEnvCommand() *cobra.Command {
	var flags engineFlags
	return flags.bind(b, &cobra.Command{
		Use: "env", Short: "Start the engine if need be, and print the variables for E2B's SDKs", Example: "  eval \"$(agentbox engine env)\"", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := operate.Seconds(flags.idle); err != nil {
				return err
			}
			server := httpapi.Server(b.state)
			_, wasRunning, _ := server.Status() // Start reports the same failure
			wanted, err := providers.NewSwitchboard(b.host(b.Streams), b.choice).Usual()
			if err != nil {
				return err
			}
			args := []string{"engine", "serve", fmt.Sprint("--port=", flags.port), fmt.Sprint("--idle-timeout=", flags.idle)}
			engine, err := server.Start(cmd.Context(), append(args, b.providerArgs()...))
			if err != nil {
				return err
			}
			if engine.Provider != wanted || wasRunning && len(b.choice.Options) > 0 {
				return &provider.Error{
					Code: provider.CodeMismatch, Message: "the engine is running already, for the provider " + engine.Provider + " and with the options that it had then",
					Suggestion: "run `agentbox engine stop` first, which keeps its sandboxes",
				}
			}
			if flags.port != 0 && int(flags.port) != engine.Port {
				return provider.Invalid(fmt.Sprint("the engine is running already, on port ", engine.Port), "leave --port out, or run `agentbox engine stop` first")
			}
			if wasRunning && cmd.Flags().Changed("idle-timeout") {
				b.out.Chatter(b.Streams).Notice("the engine is running already, and keeps its idle timeout")
			}
			variables := httpapi.Variables(engine)
			var lines []string
			for _, name := range slices.Sorted(maps.Keys(variables)) {
				lines = append(lines, "export "+name+"="+variables[name])
			}
			return b.result(variables, lines...)
		},
	})
}

func (b *boxApp) engineStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show where the engine listens, or exit with 1 if it does not", Example: "  agentbox engine status", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			engine, running, err := httpapi.Server(b.state).Status()
			if err != nil {
				return err
			}
			if running {
				shown := map[string]any{"running": true, "url": engine.URL(), "host": engine.Host, "port": engine.Port, "pid": engine.PID, "provider": engine.Provider}
				return b.details(shown, "URL", engine.URL(), "PID", engine.PID, "Provider", engine.Provider)
			}
			if err := b.done(map[string]bool{"running": false}, "the engine is not running; `agentbox engine env` starts it"); err != nil {
				return err
			}
			return ui.ExitStatus(1)
		},
	}
}

func (b *boxApp) engineStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the engine; its sandboxes go on", Example: "  agentbox engine stop", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stopped, err := httpapi.Server(b.state).Stop(cmd.Context())
			if err != nil {
				return err
			}
			if !stopped {
				return b.done(map[string]bool{"stopped": false}, "the engine was not running")
			}
			return b.done(map[string]bool{"stopped": true}, "the engine has stopped")
		},
	}
}
