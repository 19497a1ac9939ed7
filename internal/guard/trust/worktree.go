package trust

import (
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
)

// moveToWorktree points the merged model's paths in the main checkout at the
// worktree. Merging there instead would make ../shared a folder that nobody approved.
func (d *Definition) moveToWorktree(value any) any {
	switch value := value.(type) {
	case string:
		return movePaths(value, d.project, d.checkout.Root)
	case []any:
		for i := range value {
			value[i] = d.moveToWorktree(value[i])
		}
	case model:
		for key := range value {
			value[key] = d.moveToWorktree(value[key])
		}
	}
	return value
}

// movePaths also finds the paths within a variable's value or a command. Those in .agentbox stay, as the config does.
func movePaths(text string, from project.Project, to string) string {
	const separators = ":;,= \t\n\"'"
	var moved strings.Builder
	for {
		before, after, found := strings.Cut(text, from.Root)
		if moved.WriteString(before); !found {
			return moved.String()
		}
		rest := after
		if end := strings.IndexAny(after, separators); end >= 0 {
			rest = after[:end]
		}
		path := filepath.Clean(from.Root + rest)
		starts := strings.Trim(before[strings.LastIndexAny(before, separators)+1:], "/") == ""
		if starts && hostpath.Contains(from.Root, path) && !hostpath.Contains(from.ConfigDir(), path) {
			moved.WriteString(to + rest)
		} else {
			moved.WriteString(from.Root + rest)
		}
		text = after[len(rest):]
	}
}
