package programcmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
)

func (a *app) killCommand() *cobra.Command {
	var all, yes bool
	cmd := &cobra.Command{
		Use:               "kill ID...",
		Short:             "End sandboxes, and delete all that is in them",
		Example:           "  agentbox sandbox kill $id\n  agentbox sandbox kill --all",
		ValidArgsFunction: a.completeSandboxes,
		Args: func(_ *cobra.Command, ids []string) error {
			if all == (len(ids) > 0) {
				return errors.New("give either the ids of sandboxes, or --all")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.withProviders(func(board *providers.Switchboard) (err error) {
				if all {
					if ids, err = a.everySandbox(cmd.Context(), board, yes); err != nil {
						return err
					}
				}
				return a.kill(cmd.Context(), board, ids)
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "end every sandbox of the provider, except those of projects")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) everySandbox(ctx context.Context, board *providers.Switchboard, yes bool) (ids []string, err error) {
	opened, err := board.Open(ctx, providers.Choice{})
	if err != nil {
		return nil, err
	}
	records, err := opened.List(ctx)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	for _, record := range records {
		ids = append(ids, board.Shown(opened.ID, record.ID))
	}
	return ids, a.confirm(ctx, yes, fmt.Sprintf("End all sandboxes of %s (%d), and delete their files?", opened.ID, len(ids)))
}

func (a *app) kill(ctx context.Context, board *providers.Switchboard, ids []string) error {
	failures := make([]error, len(ids))
	var killing sync.WaitGroup
	for i, id := range ids {
		killing.Go(func() {
			failures[i] = a.withSandbox(ctx, board, id, func(box provider.Sandbox) error { return box.Kill(ctx) })
		})
	}
	killing.Wait()
	killed := []string{}
	for i, id := range ids {
		if failures[i] == nil {
			killed = append(killed, id)
		} else if provider.Is(failures[i], provider.CodeNoSandbox) {
			failures[i] = nil
			a.out.Chatter(a.Streams).Notice("there is no sandbox %q; it may have ended already", id)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return a.result(map[string][]string{"killed": killed}, killed...)
}

// changed prints a sandbox's record after a change to it.
func (a *app) changed(ctx context.Context, box provider.Sandbox, err error) error {
	if err != nil {
		return err
	}
	record, err := box.Record(ctx)
	if err != nil {
		return err
	}
	if record.Ends.IsZero() {
		return a.done(a.shown(record, isProject(box)), "%s is %s", record.ID, record.Status)
	}
	return a.done(a.shown(record, false), "%s is %s, with %s left", record.ID, record.Status, timeLeft(record))
}

func (a *app) timeoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "timeout ID SECONDS", Short: "Make a sandbox end that long from now", Example: "  agentbox sandbox timeout $id 3600", Args: cobra.ExactArgs(2),
	}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, args []string) error {
		seconds, err := strconv.ParseFloat(args[0], 64)
		if err != nil {
			return provider.Invalid(fmt.Sprintf("%q is not a number", args[0]), "give the timeout in seconds")
		}
		timeout, err := lifetime(seconds)
		if err != nil {
			return err
		}
		return a.changed(ctx, box, box.SetTimeout(ctx, timeout))
	})
}

func (a *app) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pause ID", Short: "Freeze a sandbox's processes and its timeout", Example: "  agentbox sandbox pause $id", Args: cobra.ExactArgs(1)}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		return a.changed(ctx, box, box.Pause(ctx))
	})
}

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resume ID", Short: "Let a paused sandbox go on", Example: "  agentbox sandbox resume $id", Args: cobra.ExactArgs(1)}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, _ []string) error {
		return a.changed(ctx, box, box.Resume(ctx))
	})
}

func (a *app) urlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "url ID PORT", Short: "Print an address on this machine that leads to a port of a sandbox",
		Example: "  curl $(agentbox sandbox url $id 8000)", Args: cobra.ExactArgs(2),
	}
	return a.onSandbox(cmd, func(ctx context.Context, box provider.Sandbox, args []string) error {
		port, err := strconv.ParseUint(args[0], 10, 16)
		if err != nil || port == 0 {
			return provider.Invalid(fmt.Sprintf("%q is not a port", args[0]), "give a number from 1 to 65535")
		}
		url, err := box.PortURL(ctx, uint16(port))
		if err != nil {
			return err
		}
		return a.result(map[string]string{"url": url}, url)
	})
}
