package programcmd

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/background"
	"github.com/agentbox-cli/agentbox/internal/program/mcpserver"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (m mcpApp) startCommand() *cobra.Command {
	var overHTTP, detach bool
	var defaults provider.CreateRequest
	var options background.Options
	var seconds float64
	var host string
	cmd := &cobra.Command{
		Use:     "start",
		Short:   "Serve MCP on stdin and stdout, or over HTTP",
		Example: "  agentbox mcp start\n  agentbox mcp start --http --background --port 9100",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !overHTTP && (detach || cmd.Flags().Changed("port") || cmd.Flags().Changed("auth-token")) {
				return provider.Invalid("--background, --port and --auth-token are for the HTTP server", "add --http")
			}
			if host != "127.0.0.1" && host != "localhost" {
				return provider.Invalid("the MCP server listens on this machine's loopback only", "leave --host out, and reach it through an SSH tunnel")
			}
			if err := m.configure(cmd, map[string]string{"template": "template", "timeout": "timeout", "port": "mcp.port", "auth-token": userconfig.MCPToken}); err != nil {
				return err
			}
			if defaults.Timeout, err = lifetime(seconds); err != nil {
				return err
			}
			if detach {
				return m.startDetached(cmd.Context(), defaults, options)
			}
			return m.serve(cmd.Context(), defaults, func(server *mcpserver.Server) error {
				if overHTTP {
					return m.serveHTTP(cmd.Context(), server, options)
				}
				return server.ServeStdio(m.In, m.Out)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&defaults.Template, "template", "T", provider.DefaultTemplate, "make sandboxes from the template or image `NAME`")
	flags.Float64VarP(&seconds, "timeout", "t", provider.DefaultTimeout.Seconds(), "end a sandbox `SECONDS` after its last use")
	flags.BoolVar(&overHTTP, "http", false, "serve HTTP on 127.0.0.1")
	flags.BoolVar(&detach, "background", false, "return once the HTTP server listens")
	flags.StringVar(&host, "host", "127.0.0.1", "the `ADDRESS` to listen on, which must be the loopback")
	flags.IntVar(&options.Port, "port", userconfig.DefaultMCPPort, "listen on `PORT`; 0 takes a free one")
	flags.StringVar(&options.Token, "auth-token", "", "require this bearer `TOKEN`, in place of a new random one")
	m.bindProvider(cmd)
	return cmd
}

func (m mcpApp) serve(ctx context.Context, defaults provider.CreateRequest, run func(*mcpserver.Server) error) error {
	// A client that has gone must not end the process before its sandboxes are killed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// Stdin and stdout may be the protocol's.
	board := providers.NewSwitchboard(m.host(ui.Streams{Out: m.Err, Err: m.Err}), m.choice)
	defer board.Close()
	if _, err := board.Open(ctx, providers.Choice{}); err != nil {
		return err
	}
	server := mcpserver.New(ctx, board, defaults)
	defer server.Close()
	return run(server)
}

func (m mcpApp) serveHTTP(ctx context.Context, server *mcpserver.Server, options background.Options) error {
	options.Close = server.Close
	options.Handler = func(record background.Record) http.Handler {
		_ = m.show(record) // it serves all the same
		return server.Handler(record.Token)
	}
	return m.server.Serve(ctx, options)
}

func (m mcpApp) startDetached(ctx context.Context, defaults provider.CreateRequest, options background.Options) error {
	if record, running, _ := m.server.Status(); running {
		return &provider.Error{Code: provider.CodeConflict, Message: "the MCP server is running already, at " + record.URL() + mcpserver.Path, Suggestion: "`agentbox mcp stop` ends it"}
	}
	args := []string{"mcp", "start", "--http", "--port", strconv.Itoa(options.Port), "--template", defaults.Template, "--timeout", fmt.Sprint(defaults.Timeout.Seconds())}
	record, err := m.server.Start(ctx, append(args, m.providerArgs()...), userconfig.Variable(userconfig.MCPToken)+"="+options.Token)
	if err != nil {
		return err
	}
	return m.show(record)
}
