// Command generate writes completions/ and docs/commands.md from the command tree.
// Run it from the repository's root. With -check it only fails if they are out of date.
package main

//go:generate go run -C ../.. ./scripts/generate

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox/internal/cli"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a file differs")
	flag.Parse()
	os.Exit(ui.Standard().Report(generate(*check)))
}

func generate(check bool) error {
	root := cli.NewRoot(ui.Standard(), "")
	files := map[string]string{"docs/commands.md": reference(root)}
	for _, shell := range cli.Shells() {
		script, err := cli.CompletionScript(root, shell)
		if err != nil {
			return err
		}
		files["completions/agentbox."+shell] = script
	}
	var failures []error
	for path, text := range files {
		if !check {
			failures = append(failures, renameio.WriteFile(path, []byte(text), 0o644))
		} else if saved, err := os.ReadFile(path); err != nil || string(saved) != text {
			failures = append(failures, fmt.Errorf("%s is out of date; run `go generate ./scripts/generate`", path))
		}
	}
	return errors.Join(failures...)
}
