package secretfiles

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// maxHidden bounds the files, since each is a mount.
const maxHidden = 500

// Finder works out which of a project's files are secret.
type Finder struct {
	Tree     *tree.Tree
	Patterns Patterns
	State    state.ProjectDir
}

// Preview returns the files, relative to the project's root, that a masked-files with this text hides.
func Preview(ctx context.Context, st state.Dir, p project.Project, text []byte, maskedDirs []string) ([]string, error) {
	patterns, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return Exposed(ctx, st, p, maskedDirs, patterns, nil)
}

// Exposed returns the files, relative to the project's root, that one set of patterns hides and the next does not.
func Exposed(ctx context.Context, st state.Dir, p project.Project, maskedDirs []string, patterns, next Patterns) ([]string, error) {
	if slices.Equal(patterns, next) {
		return nil, nil
	}
	index, err := tree.Open(p.Root, "", maskedDirs)
	if err != nil {
		return nil, err
	}
	finder := Finder{index, patterns, st.Project(p.ID)}
	var names []string
	for _, file := range finder.find(ctx, finder.recall()).Hidden {
		if name := finder.relative(file.Path); !next.Hides(file.Origin) && !next.Hides(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// scan finds the secret files, and remembers them for later sandboxes.
func (f Finder) scan(ctx context.Context, author Author) (memory, error) {
	before := f.recall()
	now := f.find(ctx, before)
	f.share(before, &now, author)
	if len(now.Hidden) > maxHidden {
		return now, fmt.Errorf("%s matches %d files, such as %s, and at most %d can be hidden; unhide some with a ! line, or list their folder in %s",
			fileName, len(now.Hidden), f.relative(now.Hidden[maxHidden/2].Path), maxHidden, project.MaskedDirsFile)
	}
	return now, f.remember(before, now)
}

func (f Finder) find(ctx context.Context, before memory) memory {
	found := map[string]secret{}
	for _, path := range f.matches() {
		file := path
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			file = hostpath.RealPath(path) // a link's content is its target's
		}
		if s, isFile := describe(file, f.relative(path)); isFile && f.inProject(file) {
			found[file] = s
		}
	}
	lost := f.follow(before, found)
	f.dropTracked(ctx, before, found)
	f.addHardLinks(before, found)
	return memory{
		Hidden: slices.SortedFunc(maps.Values(found), func(a, b secret) int { return strings.Compare(a.Path, b.Path) }),
		Lost:   lost,
	}
}

// matches returns the paths that the patterns hide.
func (f Finder) matches() []string {
	var paths, folders []string
	for _, path := range f.Tree.Search(fmt.Sprint("secret/", f.Patterns), f.Patterns.mayName) {
		if !f.Tree.IsFolder(path) {
			paths = append(paths, path)
		} else if hides, _ := f.Patterns.decide(fold(f.relative(path)), true); hides && !isVirtualEnv(path) {
			folders = append(folders, path)
		}
	}
	if len(folders) > 0 {
		paths = append(paths, f.Tree.Find(func(dir, _ string) bool {
			return slices.ContainsFunc(folders, func(folder string) bool { return hostpath.Contains(folder, dir) })
		})...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !f.Patterns.Hides(f.relative(path)) })
}

// isVirtualEnv spots Python's other use of the name .env.
func isVirtualEnv(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "pyvenv.cfg"))
	return err == nil && strings.HasPrefix(filepath.Base(dir), ".env")
}

// inProject is false for the root's .git, whose files have guards of their own.
func (f Finder) inProject(path string) bool {
	root := f.Tree.Root()
	return hostpath.Contains(root, path) && !hostpath.Contains(root+"/.git", path) && !f.Tree.IsMasked(path)
}

func (f Finder) relative(path string) string { return strings.TrimPrefix(path, f.Tree.Root()+"/") }
