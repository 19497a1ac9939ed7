package sweep

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// link is a path that the host's git config names. A relative one applies in every checkout, new ones too.
type link struct {
	Path string
	Kind linkKind
}

type linkKind uint8

const (
	include linkKind = iota
	script
	hooksFolder
)

// gitScope is what the host's git config makes of the project.
type gitScope struct {
	Links []link
	// Config is the repository's config file. Hooks is its hooks folder, if sandboxes can reach that.
	Config, Hooks string
}

func (g *Guard) readGitScope(ctx context.Context, user gitconfig.Links) (scope gitScope) {
	main, found := hostgit.Find(g.root)
	own := g.repositoryLinks(ctx, main)
	for _, named := range []gitconfig.Links{user, own} {
		scope.add("", named)
		scope.add(main.Top, named) // which may lie above the project
	}
	for _, path := range g.tree.Named(".git") {
		if nested, ok := hostgit.At(filepath.Dir(path)); ok && nested.Top != main.Top {
			scope.add(nested.Top, g.repositoryLinks(ctx, nested))
		}
	}
	if found {
		candidates := slices.Concat([]string{filepath.Join(main.Common, "hooks")}, user.HooksPaths, own.HooksPaths)
		hooks := within(main.Top, candidates[len(candidates)-1])
		scope.Config = filepath.Join(main.Common, "config")
		if hostpath.Contains(g.root, hooks) || hostpath.Contains(main.Common, hooks) {
			scope.Hooks = hooks
		}
	}
	return scope
}

func (g *Guard) repositoryLinks(ctx context.Context, repo hostgit.Repo) (links gitconfig.Links) {
	for _, file := range []string{filepath.Join(repo.Common, "config"), filepath.Join(repo.GitDir, "config.worktree")} {
		if info, err := os.Stat(file); repo.Top != "" && err == nil && info.Mode().IsRegular() {
			config, _ := gitconfig.ReadRepository(ctx, g.state, repo.Top, file) // git obeys no config that it cannot read
			links.Includes = append(links.Includes, config.Includes...)
			links.Scripts = append(links.Scripts, config.Scripts...)
			links.HooksPaths = append(links.HooksPaths, config.HooksPaths...)
		}
	}
	return links
}

func (s *gitScope) add(top string, named gitconfig.Links) {
	for kind, paths := range [][]string{include: named.Includes, script: named.Scripts, hooksFolder: named.HooksPaths} {
		for _, path := range paths {
			if linkKind(kind) == hooksFolder && filepath.Base(path) == "_" { // husky's hooks run the scripts beside their folder
				path = filepath.Dir(path)
			}
			if l := (link{within(top, path), linkKind(kind)}); !slices.Contains(s.Links, l) {
				s.Links = append(s.Links, l)
			}
		}
	}
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// linked notes the files that the links lead to.
func (s *scan) linked() {
	for _, l := range s.book.Scope.Git.Links {
		if filepath.IsAbs(l.Path) {
			s.follow(l)
			continue
		}
		for _, top := range s.checkouts {
			s.follow(link{within(top, l.Path), l.Kind})
		}
	}
}

func (s *scan) follow(l link) {
	r := workTreeHook
	if l.Kind == include {
		r = gitConfig
	}
	switch path, info := s.resolveFrom("/", l.Path, r); {
	case info == nil:
	case l.Kind != hooksFolder && !info.IsDir():
		s.see(path, r, info)
	case l.Kind == hooksFolder && info.IsDir():
		s.hookFolders = append(s.hookFolders, path)
		hooks := newMatcher([]string{"**"})
		if hostpath.Exists(path+"/.git") || path == s.root {
			hooks = newMatcher(hookPatterns)
		}
		for _, entry := range s.list(path) {
			s.matching(filepath.Join(path, entry.Name()), entry.Name(), hooks, r)
		}
	}
}
