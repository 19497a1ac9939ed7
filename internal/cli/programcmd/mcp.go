package programcmd

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/background"
	"github.com/agentbox-cli/agentbox/internal/program/mcpinstall"
	"github.com/agentbox-cli/agentbox/internal/program/mcpserver"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// mcpApp is what the commands below `mcp` share.
type mcpApp struct {
	*app
	server background.Server
}

func mcpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mcp",
		Short:   "Offer throwaway sandboxes to an agent or editor, as MCP tools",
		Example: "  agentbox mcp install --target claude\n  agentbox mcp status",
		GroupID: command.GroupProgram,
	}
	a.out = programFlags(cmd)
	m := mcpApp{a, background.Server{State: a.state, Kind: "mcp"}}
	cmd.AddCommand(m.startCommand(), m.statusCommand(), m.stopCommand(), m.installCommand())
	return cmd
}

func (m mcpApp) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show where the HTTP server listens; exit with 1 if none runs",
		Example: "  agentbox mcp status --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			record, running, err := m.server.Status()
			if err != nil {
				return err
			}
			if running {
				return m.show(record)
			}
			if err := m.done(map[string]bool{"running": false}, "no MCP server is running; `agentbox mcp start --http --background` starts one"); err != nil {
				return err
			}
			return ui.ExitStatus(1)
		},
	}
}

// show leaves the token itself out, since output ends up in logs.
func (m mcpApp) show(record background.Record) error {
	url, file := record.URL()+mcpserver.Path, m.server.RecordFile()
	return m.details(map[string]any{"running": true, "url": url, "pid": record.PID, "token_file": file}, "url", url, "pid", record.PID, "token", "in "+file)
}

func (m mcpApp) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "Stop the HTTP server, and kill the sandboxes it created",
		Example: "  agentbox mcp stop",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stopped, err := m.server.Stop(cmd.Context())
			if err != nil {
				return err
			}
			message := "no MCP server was running"
			if stopped {
				message = "the MCP server has stopped"
			}
			return m.done(map[string]bool{"stopped": stopped}, "%s", message)
		},
	}
}

func (m mcpApp) installCommand() *cobra.Command {
	var target string
	cmd := &cobra.Command{
		Use:     "install --target CLIENT",
		Short:   "Add the server to a client's settings",
		Example: "  agentbox mcp install --target cursor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen := cmp.Or(m.choice.ID, os.Getenv(userconfig.Variable(userconfig.Provider)))
			if _, err := providers.Find(cmd.Context(), m.state, cmp.Or(chosen, provider.Default)); err != nil {
				return err
			}
			file, changed, err := mcpinstall.Install(target, chosen)
			if err != nil {
				return err
			}
			message := file + " has the server already"
			if changed {
				message = fmt.Sprintf("the server is now in %s; restart %s to use it", file, target)
			}
			return m.done(map[string]any{"file": file, "changed": changed}, "%s", message)
		},
	}
	cmd.Flags().StringVar(&target, "target", "", "the `CLIENT`: "+strings.Join(mcpinstall.Targets(), ", "))
	m.bindProviderID(cmd)
	_ = cmd.RegisterFlagCompletionFunc("target", cobra.FixedCompletions(mcpinstall.Targets(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
