package sweep

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// verdict says what to do about a file that differs from the baseline.
type verdict struct {
	harmless bool
	// safe, if set, takes the file's place instead of its earlier state.
	safe []byte
	// settings are the lines of a config that were taken out.
	settings []gitconfig.Entry
}

func (s *scan) judge(ctx context.Context, path string, file nofollow.File) verdict {
	// Git creates a file before it fills it, and a worktree's .git before the folder that it names.
	inProgress := s.depth == urgentOnly
	if file.IsLink() {
		return verdict{}
	}
	switch s.files[path].role {
	case gitConfig:
		return s.judgeConfig(ctx, path, file)
	case gitFile:
		target, _ := hostgit.Pointer(path, "gitdir: ")
		return verdict{harmless: s.gitDirs[target] || inProgress && (len(file.Data) == 0 || s.willBeScanned(target))}
	case commonDir:
		gitDir := filepath.Dir(path)
		ofWorktree := filepath.Base(filepath.Dir(gitDir)) == "worktrees" && s.gitDirs[filepath.Dir(filepath.Dir(gitDir))]
		return verdict{harmless: ofWorktree && (string(file.Data) == "../..\n" || len(file.Data) == 0)}
	case rebaseTodo:
		safe := withoutExecLines(file.Data)
		return verdict{harmless: bytes.Equal(safe, file.Data), safe: safe}
	case mergeStrategy: // git runs git-merge-NAME, which a slash turns into a path
		return verdict{harmless: !bytes.ContainsRune(file.Data, '/')}
	default:
		return verdict{harmless: inProgress && len(file.Data) == 0 || s.isPlaceholder(path, file)}
	}
}

// willBeScanned is true for the place of a submodule's or worktree's git folder, whose making starts another scan.
func (s *scan) willBeScanned(dir string) bool {
	for ; len(dir) > 1; dir = filepath.Dir(dir) {
		if s.gitDirs[filepath.Dir(dir)] {
			return filepath.Base(dir) == "modules" || filepath.Base(dir) == "worktrees"
		}
	}
	return false
}

func withoutExecLines(todo []byte) []byte {
	safe := []byte{}
	for line := range bytes.Lines(todo) {
		if words := strings.Fields(string(line)); len(words) > 0 && (words[0] == "exec" || words[0] == "x") {
			safe = append(safe, "# "...)
		}
		safe = append(safe, line...)
	}
	return safe
}

// judgeConfig objects only to new settings that run a program, so the user's other edits stay.
func (s *scan) judgeConfig(ctx context.Context, path string, file nofollow.File) verdict {
	now, err := s.parse(ctx, file.Data)
	if err != nil { // git stops at it too, and the user may be halfway through an edit
		return verdict{harmless: s.depth == urgentOnly && !errors.Is(err, hostgit.ErrNoGit)}
	}
	earlier, _ := s.book.file(s.book.Baseline[path])
	before, _ := s.parse(ctx, earlier.Data)
	var kept, planted []gitconfig.Entry
	for _, entry := range now {
		if entry.RunsProgram() && !slices.Contains(before, entry) && entry != s.diversion() && !s.isSubmoduleCheckout(path, entry) {
			planted = append(planted, entry)
		} else {
			kept = append(kept, entry)
		}
	}
	if len(planted) == 0 {
		return verdict{harmless: true}
	}
	replaced := func(e gitconfig.Entry) bool {
		return !slices.Contains(kept, e) && slices.ContainsFunc(planted, func(p gitconfig.Entry) bool { return p.Key == e.Key })
	}
	if len(earlier.Data) > 0 && slices.Equal(kept, slices.DeleteFunc(slices.Clone(before), replaced)) {
		return verdict{safe: earlier.Data, settings: planted} // with its comments
	}
	kept = append(kept, slices.DeleteFunc(slices.Clone(before), func(e gitconfig.Entry) bool { return !replaced(e) })...)
	return verdict{safe: append([]byte{}, gitconfig.Render(kept)...), settings: planted}
}

// isSubmoduleCheckout allows the core.worktree that `git submodule update` writes: a folder of the project.
func (s *scan) isSubmoduleCheckout(config string, entry gitconfig.Entry) bool {
	if entry.Key != "core.worktree" || !strings.Contains(config, "/modules/") {
		return false
	}
	checkout := within(filepath.Dir(config), entry.Value)
	below, inside := strings.CutPrefix(checkout, s.root+"/")
	return inside && entry.Value == filepath.Clean(entry.Value) && hostpath.RealPath(checkout) == checkout && !strings.Contains("/"+fold(below)+"/", "/.git/")
}

func (g *Guard) parse(ctx context.Context, content []byte) ([]gitconfig.Entry, error) {
	const maxRemembered = 256
	key := digestOf(content)
	if entries, known := g.parsed[key]; known {
		return entries, nil
	}
	entries, err := gitconfig.Parse(ctx, content)
	if len(g.parsed) == maxRemembered {
		clear(g.parsed)
	}
	if err == nil {
		g.parsed[key] = entries
	}
	return entries, err
}
