package programcmd

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/program/inquire"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func (a *app) processCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "process", Short: "List and signal the processes of a sandbox", Example: "  agentbox sandbox process list $id"}
	cmd.AddCommand(a.processListCommand(), a.processInfoCommand(), a.processSignalCommand())
	return cmd
}

func (a *app) processListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list ID", Short: "List the processes", Example: "  agentbox sandbox process list $id", Args: cobra.ExactArgs(1)}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		processes, err := inquire.Processes(ctx, box)
		if err != nil {
			return err
		}
		return listing(a, processes, []string{"PID", "PPID", "USER", "STATE", "MEMORY", "COMMAND"}, func(p inquire.Process) []string {
			return []string{fmt.Sprint(p.PID), fmt.Sprint(p.Parent), p.User, p.State, bytesText(p.Memory), fmt.Sprintf("%.200s", strings.Join(p.Command, " "))}
		})
	})
}

func (a *app) onProcess(cmd *cobra.Command, run func(ctx context.Context, box provider.Sandbox, pid int) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(2)
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, args []string) error {
		pid, err := strconv.ParseUint(args[0], 10, 31)
		if err != nil || pid == 0 {
			return provider.Invalid(fmt.Sprintf("%q is not a process id", args[0]), "`agentbox sandbox process list` shows them")
		}
		return run(ctx, box, int(pid))
	})
}

func (a *app) processInfoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info ID PID", Short: "Describe a process, or how a background command ended", Example: "  agentbox sandbox process info $id $pid"}
	return a.onProcess(cmd, func(ctx context.Context, box provider.Sandbox, pid int) error {
		p, err := inquire.ProcessOf(ctx, box, pid)
		if err != nil {
			return err
		}
		parts := []any{"PID", p.PID, "Command", strings.Join(p.Command, " "), "User", p.User, "State", p.State}
		if p.ExitCode != nil {
			return a.details(p, append(parts, "Status", *p.ExitCode)...)
		}
		return a.details(p, append(parts, "Parent", p.Parent, "Threads", p.Threads, "Memory", bytesText(p.Memory))...)
	})
}

func (a *app) processSignalCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "signal ID PID", Short: "Send a signal to a process", Example: "  agentbox sandbox process signal $id $pid --signal KILL"}
	name := cmd.Flags().StringP("signal", "s", "15", "a `SIGNAL`, by its name or its number on Linux")
	return a.onProcess(cmd, func(ctx context.Context, box provider.Sandbox, pid int) error {
		sig, err := operate.ParseSignal(*name)
		if err != nil {
			return err
		} else if pid == 1 {
			return provider.Invalid("process 1 is the sandbox itself", "end it with `agentbox sandbox kill`")
		}
		if err := operate.Signal(ctx, box, pid, sig); err != nil {
			return err
		}
		return a.result(map[string]any{"pid": pid, "signal": unix.SignalName(sig)})
	})
}
