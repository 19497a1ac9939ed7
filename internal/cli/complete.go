package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
)

// completionTimeout is how long the Tab key may wait for a server or a supervisor.
const completionTimeout = 1500 * time.Millisecond

// completeContainers offers the project's running sandboxes. It asks their supervisors, not the engine.
func completeContainers(app *app) cobra.CompletionFunc {
	return func(cmd *cobra.Command, typed []string, _ string) ([]string, cobra.ShellCompDirective) {
		p, err := app.project()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		running, _ := sandbox.List(ctx, app.state, p.ID) // those that answered
		defer running.Close()
		var names []string
		for _, box := range running {
			if !slices.Contains(typed, box.Name) {
				names = append(names, cobra.CompletionWithDesc(box.Name, "started "+box.Created.Local().Format("Mon 15:04")))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// completeAgents completes a flag that takes agents' names, with commas between.
func completeAgents(app *app) cobra.CompletionFunc {
	return completeList(func() []string {
		agents, _ := agent.Load(app.state) // completion has no place for an error
		return agents.Names()
	})
}

// completeList completes the last item of a list with commas between, such as go,py.
func completeList(choices func() []string) cobra.CompletionFunc {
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
