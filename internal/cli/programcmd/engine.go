package programcmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func engineCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "engine",
		Short:   "Serve sandboxes over HTTP, also to E2B's SDKs",
		Example: "  eval \"$(agentbox engine env)\"\n  agentbox engine status",
		GroupID: command.GroupProgram,
	}
	a.out = programFlags(cmd)
	cmd.AddCommand(a.engineServeCommand(), a.engineEnvCommand(), a.engineStatusCommand(), a.engineStopCommand())
	return cmd
}

type engineFlags struct {
	port uint16
	idle float64
}

func (f *engineFlags) bind(a *app, cmd *cobra.Command) *cobra.Command {
	a.bindProvider(cmd)
	cmd.Flags().Uint16Var(&f.port, "port", 0, "listen on port `N` (default: that of the last time, or any free one)")
	cmd.Flags().Float64Var(&f.idle, "idle-timeout", httpapi.DefaultIdleTimeout.Seconds(), "exit after this many `SECONDS` with no request open; 0 means never")
	return cmd
}

func (a *app) engineServeCommand() *cobra.Command {
	var flags engineFlags
	return flags.bind(a, &cobra.Command{
		Use: "serve", Short: "Run the engine in the foreground, on 127.0.0.1", Example: "  agentbox engine serve --port 8700 --idle-timeout 0", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			idle, err := operate.Seconds(flags.idle)
			if err != nil {
				return err
			}
			return httpapi.Serve(cmd.Context(), a.host(a.Streams), a.choice, int(flags.port), idle)
		},
	})
}

func (a *app) engineEnvCommand() *cobra.Command {
	var flags engineFlags
	return flags.bind(a, &cobra.Command{
		Use: "env", Short: "Start the engine if need be, and print the variables for E2B's SDKs", Example: "  eval \"$(agentbox engine env)\"", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := operate.Seconds(flags.idle); err != nil {
				return err
			}
			server := httpapi.Server(a.state)
			_, wasRunning, _ := server.Status() // Start reports the same failure
			wanted, err := providers.NewSwitchboard(a.host(a.Streams), a.choice).Usual()
			if err != nil {
				return err
			}
			args := []string{"engine", "serve", fmt.Sprint("--port=", flags.port), fmt.Sprint("--idle-timeout=", flags.idle)}
			engine, err := server.Start(cmd.Context(), append(args, a.providerArgs()...))
			if err != nil {
				return err
			}
			if engine.Provider != wanted || wasRunning && len(a.choice.Options) > 0 {
				return &provider.Error{
					Code: provider.CodeMismatch, Message: "the engine is running already, for the provider " + engine.Provider + " and with the options that it had then",
					Suggestion: "run `agentbox engine stop` first, which keeps its sandboxes",
				}
			}
			if flags.port != 0 && int(flags.port) != engine.Port {
				return provider.Invalid(fmt.Sprint("the engine is running already, on port ", engine.Port), "leave --port out, or run `agentbox engine stop` first")
			}
			if wasRunning && cmd.Flags().Changed("idle-timeout") {
				a.out.Chatter(a.Streams).Notice("the engine is running already, and keeps its idle timeout")
			}
			variables := httpapi.Variables(engine)
			var lines []string
			for _, name := range slices.Sorted(maps.Keys(variables)) {
				lines = append(lines, "export "+name+"="+variables[name])
			}
			return a.result(variables, lines...)
		},
	})
}

func (a *app) engineStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show where the engine listens, or exit with 1 if it does not", Example: "  agentbox engine status", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			engine, running, err := httpapi.Server(a.state).Status()
			if err != nil {
				return err
			}
			if running {
				shown := map[string]any{"running": true, "url": engine.URL(), "host": engine.Host, "port": engine.Port, "pid": engine.PID, "provider": engine.Provider}
				return a.details(shown, "URL", engine.URL(), "PID", engine.PID, "Provider", engine.Provider)
			}
			if err := a.done(map[string]bool{"running": false}, "the engine is not running; `agentbox engine env` starts it"); err != nil {
				return err
			}
			return ui.ExitStatus(1)
		},
	}
}

func (a *app) engineStopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the engine; its sandboxes go on", Example: "  agentbox engine stop", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stopped, err := httpapi.Server(a.state).Stop(cmd.Context())
			if err != nil {
				return err
			}
			if !stopped {
				return a.done(map[string]bool{"stopped": false}, "the engine was not running")
			}
			return a.done(map[string]bool{"stopped": true}, "the engine has stopped")
		},
	}
}
