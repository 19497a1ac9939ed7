package setup

import (
	"context"
	"errors"
	"fmt"
	"os"

	"charm.land/huh/v2"
	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/client/screen"
	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
)

// askChoices asks what the options left open, starting from the answers in chosen.
func (w Workflow) askChoices(ctx context.Context, chosen *answers, options InitOptions, agents []string) error {
	var questions []huh.Field
	if options.Presets == nil {
		presets, err := preset.All()
		if err != nil {
			return err
		}
		var choices []huh.Option[string]
		for _, p := range presets {
			choices = append(choices, huh.NewOption(fmt.Sprintf("%-7s %s", p.Name, p.Summary), p.Name))
		}
		questions = append(questions, tickList("Which toolchains should every project get?",
			"A project also gets those that its files call for.", choices, &chosen.Presets))
	}
	if options.Agents == nil {
		questions = append(questions, tickList("Which agents should be downloaded?",
			"Those found on this machine are ticked.", huh.NewOptions(agents...), &chosen.agents))
	}
	return w.ask(ctx, append(questions,
		huh.NewSelect[settings.Mode]().Title("What may a sandbox reach?").Value(&chosen.Mode).Options(
			huh.NewOption("allowlist  the agents' hosts, package registries, GitHub and what you add", settings.Allowlist),
			huh.NewOption("public     any public address", settings.Public),
			huh.NewOption("none       nothing", settings.None)),
		huh.NewConfirm().Title("May sandboxes read this machine's package caches?").Value(&chosen.HostCaches).
			Description("It saves downloads, and shows them any private packages in there."))...)
}

func tickList(title, description string, choices []huh.Option[string], ticked *[]string) huh.Field {
	const headerLines, maxRows = 2, 12
	return huh.NewMultiSelect[string]().Title(title).Description(description).Value(ticked).Options(choices...).
		Height(headerLines + min(len(choices), maxRows))
}

// formModes is what a form does to a terminal: it hides the cursor, and asks for pastes, focus and exact keys.
const formModes = "\x1b[?25l\x1b[?2004h\x1b[?1004h\x1b[>4;2m\x1b[>1u"

// ask shows one question at a time.
func (w Workflow) ask(ctx context.Context, questions ...huh.Field) error {
	var pages []*huh.Group
	for _, question := range questions {
		pages = append(pages, huh.NewGroup(question))
	}
	// A form's reader can outlive it, and would take keys from the next one. A file of its own ends that.
	fd, err := unix.FcntlInt(w.In.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	keys := os.NewFile(uintptr(fd), w.In.Name())
	defer keys.Close()
	keeper := screen.Keep(w.Err, true)
	defer keeper.Release()
	keeper.Expect(formModes)
	err = huh.NewForm(pages...).WithInput(keys).WithOutput(w.Err).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return context.Canceled
	}
	return err
}
