package programcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/installer"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (p providerApp) updateCommand() *cobra.Command {
	var consent installer.Installer
	var all, check bool
	var ref string
	cmd := &cobra.Command{
		Use:               "update ID | --all",
		Short:             "Fetch a plugin again from git, and go back if it cannot start",
		Example:           "  agentbox provider update --all --check\n  agentbox provider update fly --ref v3",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.completePlugins,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && !all:
				update, err := p.installer(consent).Update(cmd.Context(), args[0], ref, check)
				if err != nil {
					return err
				}
				return p.showUpdates([]installer.Update{update})
			case len(args) == 0 && (all || check) && ref == "":
				updates, err := p.installer(consent).UpdateAll(cmd.Context(), check)
				if err != nil {
					return err
				}
				return p.showUpdates(updates)
			}
			return provider.Invalid("update takes one plugin's id, or --all without --ref", "`agentbox provider list` shows the ids")
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "update every plugin from git that is not pinned")
	flags.BoolVar(&check, "check", false, "only say what would change")
	flags.StringVar(&ref, "ref", "", "move to this branch, tag or commit; a `REF` of 40 digits pins it")
	consentFlags(cmd, &consent)
	return cmd
}

func (p providerApp) showUpdates(updates []installer.Update) error {
	err := listing(p.app, updates, []string{"ID", "VERSION", "STATUS", "DETAIL"}, func(u installer.Update) []string {
		return []string{u.ID, u.Version, string(u.Status), updateDetail(u)}
	})
	for _, u := range updates {
		if p.noteNeededConfig(u.ID, u.NeedsConfig); u.Error != nil && !p.out.JSON {
			p.Notice("%s: %s", ui.OneLine(u.ID), u.Error)
		}
	}
	if err == nil && slices.ContainsFunc(updates, func(u installer.Update) bool { return u.Error != nil }) {
		return ui.ExitStatus(1)
	}
	return err
}

func updateDetail(u installer.Update) string {
	switch u.Status {
	case installer.Pinned:
		return "only --ref moves it"
	case installer.Skipped:
		return "not from git"
	case installer.Available, installer.Updated:
		parts := []string{u.NewVersion + " at " + u.NewCommit}
		for _, change := range u.Changes {
			parts = append(parts, installer.Describe(change))
		}
		return strings.Join(parts, "; ")
	}
	return ""
}
