package programcmd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/inquire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func (a *app) systemCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "system", Short: "Show what a sandbox has and uses", Example: "  agentbox sandbox system info $id"}
	add := func(name, short string, run func(context.Context, provider.Sandbox) error) *cobra.Command {
		below := &cobra.Command{Use: name + " ID", Short: short, Example: "  agentbox sandbox system " + name + " $id", Args: cobra.ExactArgs(1)}
		cmd.AddCommand(a.onSandbox(below, func(ctx context.Context, box provider.Sandbox, _ []string) error { return run(ctx, box) }))
		return below
	}
	add("info", "Show the operating system, processor and memory", a.showSystem)
	add("ports", "List the TCP ports that programs listen on", a.showPorts)
	add("metrics", "Show the use of processor, memory and disk", a.showMetrics)

	var names []string
	add("env", "List the variables that commands get, without values that look secret", func(ctx context.Context, box provider.Sandbox) error {
		return a.showEnv(ctx, box, names)
	}).Flags().StringSliceVarP(&names, "filter", "f", nil, "list only these `NAMES`, with commas between them")

	var manager string
	add("packages", "List the Python packages and the global npm packages", func(ctx context.Context, box provider.Sandbox) error {
		return a.showPackages(ctx, box, manager)
	}).Flags().StringVarP(&manager, "manager", "m", "", "ask only `pip` or npm")
	return cmd
}

func (a *app) showSystem(ctx context.Context, box provider.Sandbox) error {
	s, err := inquire.SystemOf(ctx, box)
	if err != nil {
		return err
	}
	var memory string
	if s.Memory > 0 {
		memory = bytesText(s.Memory)
	}
	return a.details(s, "OS", s.OS, "Kernel", s.Kernel, "Arch", s.Arch, "Hostname", s.Hostname, "CPUs", s.CPUs, "Memory", memory,
		"User", s.User, "Folder", s.WorkDir)
}

func (a *app) showPorts(ctx context.Context, box provider.Sandbox) error {
	ports, err := inquire.Ports(ctx, box)
	if err != nil {
		return err
	}
	return listing(a, ports, []string{"PORT", "ADDRESS"}, func(p inquire.Port) []string { return []string{fmt.Sprint(p.Port), p.Address} })
}

func (a *app) showMetrics(ctx context.Context, box provider.Sandbox) error {
	m, err := inquire.MetricsOf(ctx, box)
	if err != nil {
		return err
	}
	var cpu, memory string
	if m.CPUPercent != nil {
		cpu = fmt.Sprint(*m.CPUPercent, "% of a core")
	}
	if m.MemoryBytes != nil {
		memory = bytesText(*m.MemoryBytes) + " of " + bytesText(m.MemoryTotal)
	}
	return a.details(m, "CPU", cpu, "Memory", memory, "Disk", bytesText(m.DiskUsed)+" of "+bytesText(m.DiskTotal))
}

func (a *app) showEnv(ctx context.Context, box provider.Sandbox, names []string) error {
	env, err := inquire.Env(ctx, box, names)
	if err != nil {
		return err
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		lines = append(lines, name+"="+env[name])
	}
	return a.result(env, lines...)
}

func (a *app) showPackages(ctx context.Context, box provider.Sandbox, manager string) error {
	packages, err := inquire.Packages(ctx, box, manager)
	if err != nil {
		return err
	}
	return listing(a, packages, []string{"MANAGER", "NAME", "VERSION"}, func(p inquire.Package) []string { return []string{p.Manager, p.Name, p.Version} })
}
