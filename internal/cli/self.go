package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/cli/command"
	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/selfupdate"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/ui/progress"
)

func selfCommand(streams ui.Streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "self",
		Short:   "Update agentbox itself",
		Example: "  agentbox self update",
		GroupID: command.GroupUpkeep,
	}
	cmd.AddCommand(&cobra.Command{
		Use:               "update [VERSION]",
		Short:             "Replace this binary with a release (default: the latest)",
		Long:              "Replace this binary with a release, after checking its checksum. An older version works too.\nRunning sandboxes go on working. AGENTBOX_RELEASES_URL says where the releases are.",
		Example:           "  agentbox self update\n  agentbox self update 1.2.0",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeReleases,
		RunE: func(cmd *cobra.Command, args []string) error {
			return updateSelf(cmd.Context(), streams, append(args, release.Latest)[0])
		},
	})
	return cmd
}

func updateSelf(ctx context.Context, streams ui.Streams, wanted string) error {
	display := progress.New(streams)
	task := display.Add("self update")
	result, err := selfupdate.Update(ctx, wanted, task)
	task.Done()
	display.Wait()
	switch {
	case err != nil:
		return fmt.Errorf("not updated: %w", err)
	case result.From == result.To:
		_, err = fmt.Fprintf(streams.Out, "agentbox %s is already current\n", result.To)
	default:
		_, err = fmt.Fprintf(streams.Out, "agentbox %s -> %s\n", result.From, result.To)
	}
	return err
}

func completeReleases(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
	source, err := selfupdate.Source()
	if err != nil || len(typed) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), command.CompletionTimeout)
	defer cancel()
	versions, _ := release.Client{Impatient: true}.Versions(ctx, source) // offline, none
	return versions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
