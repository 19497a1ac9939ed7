package programcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/program/contract"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/providers"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func (p providerApp) doctorCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use: "doctor [ID]", Short: "Check that a provider is whole, set up and answering",
		Example: "  agentbox provider doctor\n  agentbox provider doctor docker --json", Args: cobra.MaximumNArgs(1), ValidArgsFunction: p.completeFirst,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				p.choice.ID = args[0]
			} else if p.choice.ID, err = providers.Default(p.state); err != nil {
				return err
			}
			checks, err := providers.Examine(cmd.Context(), p.host(p.Streams), p.choice, !offline)
			if err != nil {
				return err
			}
			err = listing(p.app, checks, []string{"CHECK", "STATUS", "DETAIL"}, func(c providers.Check) []string { return []string{c.Name, string(c.Status), c.Detail} })
			if err == nil && checks[len(checks)-1].Status == providers.Fail {
				return ui.ExitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&offline, "no-handshake", false, "do not start or contact the provider")
	p.bindOptions(cmd, "o")
	return cmd
}

func (p providerApp) testCommand() *cobra.Command {
	var suite contract.Suite
	cmd := &cobra.Command{
		Use: "test ID", Short: "Run the contract suite on a provider, in real sandboxes",
		Example: "  agentbox provider test docker\n  agentbox provider test docker -k files --json", Args: cobra.ExactArgs(1), ValidArgsFunction: p.completeFirst,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := p.configure(cmd, map[string]string{"template": "template"}); err != nil {
				return err
			}
			if suite.Definition, err = providers.Find(cmd.Context(), p.state, args[0]); err != nil {
				return err
			}
			suite.Host = p.host(p.Streams)
			if suite.Host.Options, err = providers.Resolve(p.state, suite.Definition, p.choice); err != nil {
				return err
			}
			report, err := suite.Run(cmd.Context(), p.showResult)
			if err == nil {
				err = p.result(report, fmt.Sprintf("%d passed, %d failed, %d skipped", report.Passed, report.Failed, report.Skipped))
			}
			if err == nil && report.Failed > 0 {
				return ui.ExitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&suite.Only, "keyword", "k", "", "run only the cases with this `TEXT` in their name")
	cmd.Flags().StringVarP(&suite.Template, "template", "T", provider.DefaultTemplate, "make the sandboxes from the template or image `NAME`")
	p.bindOptions(cmd, "o")
	return cmd
}

func (p providerApp) showResult(result contract.Result) {
	if p.out.JSON {
		return
	}
	line := fmt.Sprintf("%-7s %6d ms  %s", result.Outcome, result.Milliseconds, result.Name)
	if result.Detail != "" {
		line += ": " + result.Detail
	}
	_ = p.result(nil, line) // the summary reports a closed stdout
}
