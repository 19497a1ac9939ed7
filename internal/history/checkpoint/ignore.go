package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/git/gitignore"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const maxIgnoreFile = 256 << 10

// ignorer finds what git ignores. It reads a file or asks git only once a name needs it.
type ignorer struct {
	ctx  context.Context
	root string
	dir  nofollow.Dir

	mutex   sync.Mutex
	sources statcache.Sources
	folders map[string]*ignoreScope
}

// ignoreScope is what applies to the entries of one folder.
type ignoreScope struct {
	// files are in rising order of precedence.
	files []ignoreFile
	// tracked is the checkout's sorted paths, made absolute.
	tracked func() []string
	// ignored means that the folder itself is.
	ignored bool

	parent *ignoreScope
	// file is the folder's own .gitignore, which need not exist.
	file  string
	stamp statcache.Stamp
}

type ignoreFile struct {
	dir   string
	rules gitignore.Rules
}

// ignores takes a path relative to the project. The answer for a file that will be held is never needed again.
// For any other, it notes the ignore files that could change it.
func (g *ignorer) ignores(name string, isFolder, tooLarge bool) bool {
	g.mutex.Lock()
	scope := g.scope(path.Dir(name))
	g.mutex.Unlock()
	full := g.root + "/" + name
	ignored := scope.matches(full, isFolder) && !hasAtOrBelow(scope.tracked(), full)
	if ignored || tooLarge {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		for ; scope != nil; scope = scope.parent {
			g.sources[scope.file] = scope.stamp
		}
	}
	return ignored
}

func hasAtOrBelow(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	i, _ := slices.BinarySearch(sorted, name+"/")
	return found || i < len(sorted) && strings.HasPrefix(sorted[i], name+"/")
}

func (s *ignoreScope) matches(full string, isFolder bool) bool {
	if s.ignored {
		return true
	}
	for _, file := range slices.Backward(s.files) {
		if ignored, matched := file.rules.Match(strings.TrimPrefix(full[len(file.dir):], "/"), isFolder); matched {
			return ignored
		}
	}
	return false
}

func (g *ignorer) scope(dir string) *ignoreScope {
	if known := g.folders[dir]; known != nil {
		return known
	}
	full := filepath.Join(g.root, dir)
	var scope ignoreScope
	if repo, isTop := hostgit.At(full); isTop {
		scope = g.checkout(repo, full)
	} else if dir == "." {
		scope = g.surroundings()
	} else {
		parent := g.scope(path.Dir(dir))
		scope = ignoreScope{files: parent.files, tracked: parent.tracked, ignored: parent.matches(full, true), parent: parent}
	}
	scope.file = full + "/.gitignore"
	if scope.stamp = statcache.Of(scope.file); scope.stamp != "" {
		text, _ := g.dir.ReadFile(dir+"/.gitignore", maxIgnoreFile)
		scope.add(full, text)
	}
	g.folders[dir] = &scope
	return &scope
}

func (s *ignoreScope) add(dir string, text []byte) {
	if rules := gitignore.Parse(text); len(rules) > 0 {
		s.files = append(slices.Clip(s.files), ignoreFile{dir, rules})
	}
}

// checkout returns the rules that are in no .gitignore, and what git tracks in dir.
func (g *ignorer) checkout(repo hostgit.Repo, dir string) ignoreScope {
	config := os.Getenv("XDG_CONFIG_HOME")
	if config == "" {
		config = os.Getenv("HOME") + "/.config"
	}
	g.sources.Add(repo.GitDir+"/index", repo.Common+"/config", os.Getenv("HOME")+"/.gitconfig", config+"/git/config")
	scope := ignoreScope{tracked: sync.OnceValue(func() []string {
		output, _ := hostgit.Run(g.ctx, dir, "ls-files", "-z") // a broken repository tracks nothing
		names := hostgit.Fields(output)
		for i, name := range names {
			names[i] = dir + "/" + name
		}
		return names
	})}
	global := config + "/git/ignore"
	if output, err := hostgit.Run(g.ctx, dir, "config", "--path", "--get", "core.excludesFile"); err == nil {
		global = strings.TrimSuffix(string(output), "\n")
	}
	if resolved, err := filepath.EvalSymlinks(global); err == nil {
		scope.add(repo.Top, g.read(resolved))
	}
	g.sources.Add(global)
	scope.add(repo.Top, g.read(repo.Common+"/info/exclude"))
	return scope
}

// surroundings is for a project that is not a checkout's top. The rules of a checkout around it
// count only if that tracks some of the project: one for a home folder's settings often ignores everything.
func (g *ignorer) surroundings() ignoreScope {
	g.sources.Add(g.root + "/.git/index")
	if repo, found := hostgit.Find(g.root); found {
		if scope := g.checkout(repo, g.root); len(scope.tracked()) > 0 {
			dir := repo.Top
			for name := range strings.SplitSeq(strings.TrimPrefix(g.root[len(dir):], "/"), "/") {
				scope.add(dir, g.read(filepath.Join(dir, ".gitignore")))
				dir = filepath.Join(dir, name)
			}
			return scope
		}
	}
	return ignoreScope{tracked: func() []string { return nil }}
}

func (g *ignorer) read(file string) []byte {
	g.sources.Add(file)
	dir, err := nofollow.Open(filepath.Dir(file))
	if err != nil {
		return nil
	}
	defer dir.Close()
	text, _ := dir.ReadFile(filepath.Base(file), maxIgnoreFile)
	return text
}
