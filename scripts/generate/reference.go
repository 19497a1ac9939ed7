package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// reference is every command's help as one Markdown page, in the order of the top-level help.
func reference(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, group := range root.Groups() {
		fmt.Fprintf(&index, "\n| %s | |\n|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				fmt.Fprintf(&index, "| [`%[1]s`](#agentbox-%[1]s) | %s |\n", command.Name(), command.Short)
				describe(&sections, command, "##")
			}
		}
	}
	return "<!-- Made from the commands' help by `go generate ./scripts/generate`. Do not edit. -->\n\n# Commands\n" + index.String() + sections.String()
}

// describe writes a command's section, and then those of the commands below it.
func describe(page *strings.Builder, command *cobra.Command, heading string) {
	if !command.IsAvailableCommand() {
		return
	}
	fmt.Fprintf(page, "\n%s %s\n\n%s\n", heading, command.CommandPath(), cmp.Or(command.Long, command.Short+"."))
	usage := strings.TrimSuffix(command.UseLine(), " [flags]") + "\n" + command.NonInheritedFlags().FlagUsages()
	if usage != command.CommandPath()+"\n" {
		fmt.Fprintf(page, "\n```text\n%s```\n", usage)
	}
	fmt.Fprintf(page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	for _, child := range command.Commands() {
		describe(page, child, "###")
	}
}
