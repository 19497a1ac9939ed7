package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// reference is every command's help as one Markdown page, in the order of the top-level help.
func reference(root *cobra.Command) string {
	var commands []*cobra.Command
	for _, group := range root.Groups() {
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				commands = append(commands, withChildren(command)...)
			}
		}
	}
	var page strings.Builder
	page.WriteString("<!-- Made from the commands' help by `go generate ./scripts/generate`. Do not edit. -->\n\n")
	page.WriteString("# Commands\n\n| Command | What it does |\n|---|---|\n")
	for _, command := range commands {
		path := command.CommandPath()
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", path, strings.ReplaceAll(path, " ", "-"), command.Short)
	}
	for _, command := range commands {
		describe(&page, command)
	}
	return page.String()
}

func withChildren(command *cobra.Command) []*cobra.Command {
	if !command.IsAvailableCommand() {
		return nil
	}
	commands := []*cobra.Command{command}
	for _, child := range command.Commands() {
		commands = append(commands, withChildren(child)...)
	}
	return commands
}

func describe(page *strings.Builder, command *cobra.Command) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n```text\n%s\n", command.CommandPath(), cmp.Or(command.Long, command.Short+"."), command.UseLine())
	if flags := command.NonInheritedFlags(); flags.HasAvailableFlags() {
		page.WriteString("\n" + flags.FlagUsages())
	}
	page.WriteString("```\n")
	if command.Example != "" {
		example := strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")
		fmt.Fprintf(page, "\n```sh%s\n```\n", example)
	}
}
