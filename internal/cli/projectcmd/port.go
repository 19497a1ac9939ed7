package projectcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/network/ports"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// portCommands holds what the subcommands of `port` share.
type portCommands struct {
	*app
	container string
	asJSON    bool
}

// listedPort is a line of `port list`.
type listedPort struct {
	wire.Port
	Sandbox string `json:"sandbox"`
}

func portCommand(app *app) *cobra.Command {
	p := &portCommands{app: app}
	cmd := &cobra.Command{
		Use:     "port",
		Short:   "Reach a sandbox's servers from this machine",
		Example: "  agentbox port add 3000\n  agentbox port list",
		GroupID: command.GroupSafety,
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "add [HOST_PORT:]PORT...",
		Short: "Forward ports of this machine's loopback into the running sandbox",
		Long: "Forward ports of this machine's loopback into the project's newest sandbox, until it ends.\n" +
			"The host port 0 takes any free one. To forward a port in every sandbox, list it under `ports` in .agentbox/local.yml.",
		Example:           "  agentbox port add 3000\n  agentbox port add 8080:80 0:5173 9000-9005",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, entries []string) error { return p.add(cmd.Context(), entries) },
	}, &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the ports that the project's sandboxes forward",
		Example: "  agentbox port list --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return p.list(cmd.Context()) },
	}, &cobra.Command{
		Use:               "remove HOST_PORT...",
		Aliases:           []string{"rm"},
		Short:             "Stop forwarding ports of this machine, and close their connections",
		Example:           "  agentbox port remove 3000 9000-9005",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, entries []string) error { return p.remove(cmd.Context(), entries) },
	})
	cmd.PersistentFlags().BoolVar(&p.asJSON, "json", false, "print JSON")
	cmd.PersistentFlags().StringVar(&p.container, "container", "", "use the sandbox whose name or id starts with `ID`")
	_ = cmd.RegisterFlagCompletionFunc("container", completeContainers(app))
	return cmd
}

func (p *portCommands) add(ctx context.Context, entries []string) error {
	for _, entry := range entries {
		if _, err := ports.Parse(entry); err != nil {
			return ui.UsageError{Err: err}
		}
	}
	return p.change(ctx, "", func(running sandbox.All) ([]listedPort, error) {
		added, err := running[0].AddPorts(ctx, entries)
		return listedPorts(running[0], added), err
	})
}

func (p *portCommands) remove(ctx context.Context, entries []string) error {
	ranges := make([]ports.Range, len(entries))
	for i, entry := range entries {
		var err error
		if ranges[i], err = ports.ParseRange(entry); err != nil {
			return ui.UsageError{Err: err}
		}
	}
	return p.change(ctx, "removed ", func(running sandbox.All) (removed []listedPort, _ error) {
		held := map[*sandbox.Sandbox][]string{}
		for i, named := range ranges {
			holders := slices.DeleteFunc(slices.Clone(running), func(box *sandbox.Sandbox) bool {
				return !slices.ContainsFunc(box.Ports, func(port wire.Port) bool { return named.Contains(port.HostPort) })
			})
			if len(holders) == 0 {
				return nil, named.NotForwarded()
			}
			for _, box := range holders {
				held[box] = append(held[box], entries[i])
			}
		}
		for _, box := range running {
			if len(held[box]) > 0 {
				freed, err := box.RemovePorts(ctx, held[box])
				if err != nil {
					return nil, err
				}
				removed = append(removed, listedPorts(box, freed)...)
			}
		}
		return removed, nil
	})
}

// change prints the ports that apply added to the running sandboxes, or removed from them.
func (p *portCommands) change(ctx context.Context, verb string, apply func(running sandbox.All) ([]listedPort, error)) error {
	return p.withSandboxes(ctx, func(running sandbox.All) error {
		if len(running) == 0 {
			return errors.New("no sandbox is running here; start one with `agentbox run`, or list the port under `ports` in .agentbox/local.yml")
		}
		changed, err := apply(running)
		if err != nil {
			return err
		}
		if p.asJSON {
			return p.JSON(changed)
		}
		for _, port := range changed {
			fmt.Fprintf(p.Out, "%s%s -> %s\n", verb, port.Host(), portTarget(port.Port))
		}
		return nil
	})
}

func (p *portCommands) list(ctx context.Context) error {
	return p.withSandboxes(ctx, func(running sandbox.All) error {
		listed := []listedPort{}
		for _, box := range running {
			listed = append(listed, listedPorts(box, box.Ports)...)
		}
		if p.asJSON {
			return p.JSON(listed)
		}
		if len(running) == 0 {
			p.Notice("no sandbox is running")
		}
		var rows [][]string
		for _, entry := range listed {
			rows = append(rows, []string{entry.Host(), portTarget(entry.Port), entry.Sandbox})
		}
		return p.Table([]string{"HOST", "LEADS TO", "SANDBOX"}, rows)
	})
}

// withSandboxes gives use the project's sandboxes, newest first, or the one that --container names.
func (p *portCommands) withSandboxes(ctx context.Context, use func(running sandbox.All) error) error {
	all, err := p.sandboxes(ctx, p.container != "")
	defer all.Close()
	if p.container != "" {
		box, pickErr := all.Pick(p.container)
		if pickErr != nil {
			return errors.Join(err, pickErr)
		}
		return use(sandbox.All{box})
	}
	if err != nil {
		return err
	}
	return use(all.Live())
}

func listedPorts(box *sandbox.Sandbox, forwarded []wire.Port) (listed []listedPort) {
	for _, port := range forwarded {
		listed = append(listed, listedPort{port, box.Name})
	}
	return listed
}

func portTarget(port wire.Port) string {
	return fmt.Sprintf("%s:%d", cmp.Or(port.Service, "sandbox"), port.Port)
}
