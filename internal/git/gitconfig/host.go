package gitconfig

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// setting is an entry in effect on the host, and where it came from.
type setting struct {
	Entry
	scope, file string
}

// ofUser is true for the settings that no sandbox can have written.
func (s setting) ofUser() bool { return s.scope != "local" && s.scope != "worktree" }

// included returns the file that the setting pulls in, whether or not its condition holds.
func (s setting) included() (string, bool) {
	section, _, name := s.Split()
	return resolve(s.Value, filepath.Dir(s.file)), name == "path" && (section == "include" || section == "includeif")
}

// resolve turns a path in a setting into an absolute one.
func resolve(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return hostpath.Resolve(dir, path)
}

// list asks git for the settings in effect in dir, and adds every file that could change them to sources.
func list(ctx context.Context, dir string, sources statcache.Sources, args ...string) ([]setting, error) {
	output, err := hostgit.Run(ctx, dir, append([]string{"config", "--list", "-z", "--includes", "--show-scope", "--show-origin"}, args...)...)
	if err != nil {
		return nil, err
	}
	repo, _ := hostgit.Find(dir)
	var settings []setting
	for fields := range slices.Chunk(hostgit.Fields(output), 3) {
		file, inFile := strings.CutPrefix(fields[1], "file:")
		if !inFile {
			continue
		}
		s := setting{parseEntry(fields[2]), fields[0], resolve(file, repo.Top)}
		sources.Add(s.file)
		if included, ok := s.included(); ok {
			sources.Add(included)
		}
		if strings.HasPrefix(s.Key, "includeif.onbranch:") {
			sources.Add(filepath.Join(repo.GitDir, "HEAD"))
		}
		settings = append(settings, s)
	}
	return settings, nil
}

// userFile names one of git's files in the user's config folder.
func userFile(name string) string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", name)
	}
	return filepath.Join(os.Getenv("HOME"), ".config", "git", name)
}

// Repository is one of a repository's own config files, with its includes.
type Repository struct {
	// Sandbox holds the settings that the sandbox gets.
	Sandbox []Entry
	Links
}

// Links are the other files that a config makes git read or run.
type Links struct {
	// Includes are absolute. HooksPaths are absolute, or relative to a checkout's top.
	Includes, HooksPaths []string
	// Scripts are the words of its commands that look like paths, as written.
	Scripts []string
}

func (l *Links) add(s setting) {
	if included, ok := s.included(); ok {
		l.Includes = append(l.Includes, included)
	} else if s.Key == "core.hookspath" && s.Value != "" {
		l.HooksPaths = append(l.HooksPaths, resolve(s.Value, ""))
	} else if s.Key == "core.fsmonitor" || strings.HasPrefix(s.Key, "filter.") || strings.HasSuffix(s.Key, ".textconv") {
		for _, word := range strings.Fields(s.Value) {
			if strings.Contains(word, "/") {
				l.Scripts = append(l.Scripts, resolve(strings.Trim(word, `"'`), ""))
			}
		}
	}
}

// ReadRepository reads a repository's config file as git in dir sees it.
// While the file and its includes are unchanged it runs no process.
func ReadRepository(ctx context.Context, cache state.ProjectDir, dir, file string) (Repository, error) {
	cacheFile := cache.Path("git", fmt.Sprintf("config-%.8x.json", sha256.Sum256([]byte(dir+"\x00"+file))))
	if repo, current := statcache.Load[Repository](cacheFile, cacheKey()); current {
		return repo, nil
	}
	var repo Repository
	sources := statcache.Sources{}
	sources.Add(file)
	settings, err := list(ctx, dir, sources, "--file", file)
	if err != nil {
		return repo, err
	}
	for _, s := range settings {
		repo.add(s)
		if entry, ok := s.forSandbox(); ok {
			repo.Sandbox = append(repo.Sandbox, entry)
		}
	}
	return repo, statcache.Store(cacheFile, cacheKey(), sources, repo)
}
