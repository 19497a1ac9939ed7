package command

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// CompletionTimeout is how long the Tab key may wait for a server or a supervisor.
const CompletionTimeout = 1500 * time.Millisecond

// CompleteAgents completes a flag that takes agents' names, with commas between.
func CompleteAgents(st state.Dir) cobra.CompletionFunc {
	return CompleteList(func() []string {
		agents, _ := agent.Load(st) // completion has no place for an error
		return agents.Names()
	})
}

// CompleteList completes the last item of a list with commas between, such as go,py.
func CompleteList(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
		before := word[:strings.LastIndex(word, ",")+1]
		var lists []string
		for _, choice := range choices() {
			if !slices.Contains(strings.Split(before, ","), choice) {
				lists = append(lists, before+choice)
			}
		}
		return lists, cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteFirst completes a command's first argument, and offers nothing for the others.
func CompleteFirst(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(typed) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return choices(), cobra.ShellCompDirectiveNoFileComp
	}
}
