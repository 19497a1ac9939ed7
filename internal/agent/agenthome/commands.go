package agenthome

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/document"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
)

// dropCommands removes the hooks and servers that would only fail in a sandbox,
// and those whose command line or address holds a credential.
func (h *home) dropCommands(content *document.Document, selectors []string, left leftOut) error {
	matches := content.Select(h.Project.Root, selectors...)
	needs := make([][]string, len(matches))
	for i, match := range matches {
		needs[i] = h.programs(match.Value)
	}
	var missing []string
	if all := slices.Concat(needs...); len(all) > 0 {
		var err error
		if missing, err = h.Missing(all); err != nil {
			return fmt.Errorf("cannot check which of its programs the sandbox has: %w", err)
		}
	}
	var doomed []document.Path
	for i, match := range matches {
		if carriesCredential(match.Value) {
			left.add(becauseCredential, match.Path)
		} else if at := slices.IndexFunc(needs[i], func(program string) bool { return slices.Contains(missing, program) }); at >= 0 {
			left.add("the sandbox has no "+needs[i][at], match.Path)
		} else {
			continue
		}
		doomed = append(doomed, match.Path)
	}
	content.Remove(doomed...)
	return nil
}

// commandOf reads the forms that agents use: a shell script, a list of
// words, or an object that has one of those as its command, and perhaps args.
func commandOf(value any) (script string, argv []string) {
	switch value := value.(type) {
	case string:
		return value, nil
	case document.Object:
		command, has := value["command"]
		if !has {
			command = value["bash"]
		}
		if args, has := value["args"]; has {
			return "", append(document.Strings(command), document.Strings(args)...)
		}
		return commandOf(command)
	}
	return "", document.Strings(value)
}

func carriesCredential(value any) bool {
	script, argv := commandOf(value)
	line := script + strings.Join(argv, " ")
	if server, ok := value.(document.Object); ok {
		line += " " + strings.Join(document.Strings([]any{server["url"], server["httpUrl"]}), " ")
	}
	return holdsCredential(line) || slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		// A file's path or a pinned package may well hold a hash.
		return looksRandom(word) && (strings.Contains(word, "://") || !strings.ContainsAny(word, "/@"))
	})
}

// programs lists the programs that a command names, and the host's files that it passes to them.
func (h *home) programs(value any) []string {
	script, argv := commandOf(value)
	commands, _ := shellwords.Commands(script) // what does not parse is left to the agent to report
	var programs []string
	for _, words := range append(commands, argv) {
		for i, word := range words {
			for _, short := range []string{"~/", "$HOME/", "${HOME}/"} {
				if rest, found := strings.CutPrefix(word, short); found {
					word = filepath.Join(h.Home, rest)
				}
			}
			switch {
			case word == "" || strings.ContainsAny(word, "$`\n"): // known only when it runs
			case !filepath.IsAbs(word):
				// A relative path is the project's own, and a function is the script's.
				if i == 0 && !strings.Contains(word, "/") && !strings.Contains(script, word+"()") {
					programs = append(programs, word)
				}
			case hostpath.Contains(h.Project.Root, word):
			case i == 0 || isScript(word):
				programs = append(programs, word)
			}
		}
	}
	return programs
}

// isScript tells a program that is passed to an interpreter from a file that a hook writes to.
func isScript(path string) bool {
	if slices.Contains([]string{".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar"}, filepath.Ext(path)) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
