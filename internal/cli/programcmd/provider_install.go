package programcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/installer"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (p providerApp) installCommand() *cobra.Command {
	var request installer.Request
	var consent installer.Installer
	cmd := &cobra.Command{
		Use:   "install FOLDER | OWNER/REPO[//SUBDIR][@REF] | URL",
		Short: "Install a plugin from a folder or from git, after showing what it asks for",
		Example: "  agentbox provider install ./my-provider\n" +
			"  agentbox provider install acme/providers//fly@v2\n" +
			"  agentbox provider install --link --force --yes ./my-provider",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Source = args[0]
			done, err := p.installer(consent).Install(cmd.Context(), request)
			if err != nil {
				return err
			}
			if len(done.RemovedSecrets) > 0 {
				p.Notice("removed the secrets of the %s from another source (%s); `agentbox provider config %[1]s set KEY` stores new ones",
					done.ID, strings.Join(done.RemovedSecrets, ", "))
			}
			p.noteNeededConfig(done.ID, done.NeedsConfig)
			return p.done(done, "installed %s %s (%s); use it with --provider %[1]s", done.ID, done.Version, done.Trust)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Ref, "ref", "", "take this branch, tag or commit; a `REF` of 40 digits pins it")
	flags.StringVar(&request.Subdir, "subdir", "", "the `FOLDER` in the source that holds the plugin")
	flags.StringVar(&request.SHA256, "sha256", "", "install only files with this `DIGEST`, which pins them")
	flags.BoolVar(&request.Link, "link", false, "run it from its folder with no digest, while you write it; needs --yes")
	flags.BoolVar(&request.Force, "force", false, "replace a plugin with the same id")
	flags.BoolVar(&request.NoVerify, "no-verify", false, "do not start it for a handshake")
	flags.Lookup("no-verify").Hidden = true
	consentFlags(cmd, &consent)
	return cmd
}

func consentFlags(cmd *cobra.Command, consent *installer.Installer) {
	flags := cmd.Flags()
	flags.BoolVar(&consent.AllowUnpinned, "allow-unpinned", false, "with --yes, accept whatever a branch or tag holds")
	flags.BoolVar(&consent.AllowInsecure, "allow-insecure-transport", false, "accept an http://, git:// or file:// address")
	flags.BoolVarP(&consent.Yes, "yes", "y", false, "consent without being asked")
}

// installer completes what the flags have filled in.
func (p providerApp) installer(i installer.Installer) installer.Installer {
	i.Store, i.Streams, i.Unattended = store.Of(p.state), p.Streams, p.out.JSON || p.out.Quiet
	i.Registry = providers.ForInstaller{Host: p.host(p.Streams)}
	return i
}

func (p providerApp) noteNeededConfig(id, reason string) {
	if reason != "" && !p.out.JSON {
		p.out.Chatter(p.Streams).Notice("%s could not be tried yet: %s", id, ui.OneLine(reason))
	}
}

func (p providerApp) completePlugins(_ *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		ids = store.Of(p.state).IDs()
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
