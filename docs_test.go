package agentbox_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/manual"
	"github.com/agentbox-cli/agentbox/internal/cli"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// These tests read the manual. e2e/manual_test.go runs it.

func pages(t *testing.T) []manual.Page {
	all, err := manual.Read(".")
	require.NoError(t, err)
	return all
}

func commandTree() *cobra.Command { return cli.NewRoot(ui.Standard(), "") }

func TestLinksLeadToFilesAndHeadingsThatExist(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([^):#]*)(#[^)]+)?\)`), regexp.MustCompile(`[^\w -]`)
	anchors := map[string][]string{}
	for _, page := range pages(t) {
		for _, title := range page.Headings() {
			anchors[page.Path] = append(anchors[page.Path], "#"+strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
		}
	}
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(page.Prose, -1) {
			target := page.Path
			if match[1] != "" {
				target = path.Join(path.Dir(page.Path), match[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, page.Path)
			assert.True(t, match[2] == "" || slices.Contains(anchors[target], match[2]), "%s: %s has no heading %s", page.Path, target, match[2])
		}
	}
}

func TestTheREADMELinksToEveryPage(t *testing.T) {
	all := pages(t)
	for _, page := range all[1:] {
		assert.Contains(t, all[0].Prose, "("+page.Path+")", page.Path)
	}
}

func TestTheManualNamesTestsAndTargetsThatExist(t *testing.T) {
	tests, err := manual.Tests(".")
	require.NoError(t, err)
	makefile, err := os.ReadFile("Makefile")
	require.NoError(t, err)
	test, target := regexp.MustCompile("`((?:Test|Fuzz)[A-Z]\\w+)`"), regexp.MustCompile("`make ([a-z-]+)")
	for _, page := range pages(t) {
		for _, match := range test.FindAllStringSubmatch(page.Prose, -1) {
			assert.True(t, tests[match[1]], "%s: %s", page.Path, match[1])
		}
		for _, match := range target.FindAllStringSubmatch(page.Prose, -1) {
			assert.Contains(t, string(makefile), "\n"+match[1]+":", "%s: make %s", page.Path, match[1])
		}
	}
}

func TestCommandsInSentencesAndTablesParse(t *testing.T) {
	root := commandTree()
	isCommand := func(name string) bool {
		return slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() == name })
	}
	for _, page := range pages(t) {
		for _, script := range page.Mentions(isCommand) {
			calls, err := manual.Calls(script)
			assert.NoError(t, err, "%s: %s", page.Path, script)
			for _, args := range calls {
				// A sentence may name a command or a flag, and leave out what it needs.
				cmd, err := parse(append(args, valueFor(args)...))
				if err == nil && cmd.Flags().NArg() > 0 {
					err = cmd.ValidateArgs(cmd.Flags().Args())
				}
				assert.NoError(t, err, "%s: %s", page.Path, script)
			}
		}
	}
}

// This covers the blocks that TestManual leaves to other tests.
func TestCommandsInBlocksParse(t *testing.T) {
	for _, page := range pages(t) {
		script := ""
		for _, command := range page.Commands() {
			script += command.Text + "\n"
		}
		calls, err := manual.Calls(script)
		require.NoError(t, err, page.Path)
		for _, args := range calls {
			if !strings.Contains(script, "shortcuts."+args[0]+" ") {
				_, err := parseWhole(args)
				assert.NoError(t, err, "%s: %q", page.Path, args)
			}
		}
	}
}

func TestEveryCommandHasAnExampleOfItselfThatParses(t *testing.T) {
	for queue := []*cobra.Command{commandTree()}; len(queue) > 0; queue = queue[1:] {
		described := queue[0]
		if described.Hidden {
			continue
		}
		queue = append(queue, described.Commands()...)
		calls, err := manual.Calls(described.Example)
		require.NoError(t, err, described.Example)
		shown := false
		for _, args := range calls {
			cmd, err := parseWhole(args)
			assert.NoError(t, err, "%s: %q", described.CommandPath(), args)
			shown = shown || strings.HasPrefix(cmd.CommandPath(), described.CommandPath())
		}
		assert.True(t, shown, "%s has no example", described.CommandPath())
	}
}

func TestHelpStartsWithInitAndRunAndGroupsTheRest(t *testing.T) {
	root := commandTree()
	var first []string
	for _, cmd := range root.Commands() {
		assert.True(t, cmd.Hidden || cmd.GroupID != "", "%s is in no group", cmd.Name())
		if cmd.GroupID == root.Groups()[0].ID {
			first = append(first, cmd.Name())
		}
	}
	assert.Equal(t, []string{"init", "run"}, first)
}

// parse finds a call's command in a fresh tree, and sets its flags. A value in capitals, such as SECONDS, fits any flag.
func parse(args []string) (*cobra.Command, error) {
	cmd, rest, err := commandTree().Find(args)
	if err != nil {
		return cmd, err
	}
	cmd.InitDefaultHelpFlag()
	return cmd, cmd.Flags().ParseAll(rest, func(flag *pflag.Flag, value string) error {
		if value != strings.ToLower(value) && value == strings.ToUpper(value) {
			flag.Changed = true
			return nil
		}
		return cmd.Flags().Set(flag.Name, value)
	})
}

// parseWhole also checks the arguments, and that no required flag is missing.
func parseWhole(args []string) (*cobra.Command, error) {
	cmd, err := parse(args)
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	return cmd, err
}

// valueFor returns a value if the call ends in a flag that needs one.
func valueFor(args []string) []string {
	if _, err := parse(args); err != nil && strings.Contains(err.Error(), "needs an argument") {
		return []string{manual.Placeholder}
	}
	return nil
}
