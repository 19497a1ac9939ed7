package sweep

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/hostgit"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/remount"
)

// gitFiles are the entries of a git folder that can name a program.
var gitFiles = map[string]role{"config": gitConfig, "config.worktree": gitConfig, "commondir": commonDir}

// resumeFiles are run by `git rebase --continue` and its like.
var resumeFiles = map[string]map[string]role{
	"rebase-merge": {"git-rebase-todo": rebaseTodo, "strategy": mergeStrategy},
	"sequencer":    {"opts": mergeStrategy},
}

func (s *scan) dotGit(path string) {
	path, info := s.resolve(path, gitLink)
	if info == nil {
		return
	} else if info.IsDir() {
		s.gitDir(path)
		return
	}
	s.see(path, gitFile, info)
	file, err := s.read(path)
	target, isPointer := strings.CutPrefix(strings.TrimRight(string(file.Data), "\r\n"), "gitdir: ")
	if err != nil || !isPointer || !s.isKnown(path, info, file) {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Dir(path) + "/" + target
	}
	if dir, info := s.resolveFrom("/", target, gitLink); info != nil && info.IsDir() {
		s.gitDir(dir)
	}
}

// bareRepository checks a folder with a HEAD, which git takes for a repository when it runs there.
func (s *scan) bareRepository(dir string) {
	if exists(dir+"/commondir") || exists(dir+"/objects") && exists(dir+"/refs") {
		s.gitDir(dir)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (s *scan) listWatched(dir string) []fs.DirEntry {
	if s.watch != nil {
		s.watch(dir)
	}
	return s.list(dir)
}

func (s *scan) gitDir(dir string) {
	if s.gitDirs[dir] {
		return
	}
	s.gitDirs[dir] = true
	for _, entry := range s.listWatched(dir) {
		name, path := fold(entry.Name()), filepath.Join(dir, entry.Name())
		switch r, isGitFile := gitFiles[name]; {
		case isGitFile:
			s.file(path, r)
		case name == "hooks":
			s.hooks(path)
		case !entry.IsDir():
			s.link(path, entry)
		case name == "modules" || name == "worktrees":
			s.gitDirsBelow(path)
		case s.depth == urgentOnly:
		case name == "logs" || name == "refs":
			s.linksBelow(path)
		default:
			for file, r := range resumeFiles[name] {
				s.file(filepath.Join(path, file), r)
			}
		}
	}
}

// link notes a link in a git folder: the host's git would write through it.
func (s *scan) link(path string, entry fs.DirEntry) {
	if entry.Type() == fs.ModeSymlink {
		s.resolve(path, gitLink)
	}
}

func (s *scan) linksBelow(dir string) {
	for _, entry := range s.list(dir) {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() {
			s.linksBelow(path)
		} else {
			s.link(path, entry)
		}
	}
}

// gitDirsBelow finds submodules' and worktrees' git folders. A submodule's name may contain slashes.
func (s *scan) gitDirsBelow(dir string) {
	for _, entry := range s.listWatched(dir) {
		switch path := filepath.Join(dir, entry.Name()); {
		case !entry.IsDir():
			s.link(path, entry)
		case exists(path + "/HEAD"):
			s.gitDir(path)
			if !exists(path+"/objects") && !exists(path+"/commondir") { // a HEAD on the way must not hide what lies below
				s.gitDirsBelow(path)
			}
		default:
			s.gitDirsBelow(path)
		}
	}
}

func (s *scan) hooks(path string) {
	dir, info := s.resolve(path, gitHook)
	if info == nil || !info.IsDir() {
		return
	}
	for _, entry := range s.listWatched(dir) {
		hook := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasSuffix(hook, ".sample"):
		case dir == path && entry.Type().IsRegular():
			s.file(hook, gitHook)
		default:
			if dir == path {
				s.link(hook, entry)
			}
			s.matching(hook, "hook", newMatcher([]string{"**"}), workTreeHook)
		}
	}
}

// link is a path that the host's git config names.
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

func (s *scan) linked() {
	for _, l := range s.book.Scope.Links {
		r := workTreeHook
		if l.Kind == include {
			r = gitConfig
		} else if s.depth == urgentOnly {
			continue
		}
		path, info := s.resolveFrom("/", l.Path, r)
		switch {
		case info == nil:
		case l.Kind != hooksFolder && !info.IsDir():
			s.see(path, r, info)
		case l.Kind == hooksFolder && info.IsDir():
			hooks := newMatcher([]string{"**"})
			if exists(path+"/.git") || path == s.root {
				hooks = newMatcher(hookPatterns)
			}
			for _, entry := range s.list(path) {
				s.matching(filepath.Join(path, entry.Name()), entry.Name(), hooks, r)
			}
		}
	}
}

// gitLinks lists what the user's config and that of each checkout point to.
func (g *Guard) gitLinks(ctx context.Context, user gitconfig.Links) (links []link) {
	tops := []string{g.root}
	for _, path := range g.tree.Named(".git") {
		tops = append(tops, filepath.Dir(path))
	}
	for _, top := range slices.Compact(tops) {
		repo, found := hostgit.Find(top)
		if !found {
			repo.Top = top
		}
		links = appendLinks(links, repo.Top, user)
		for _, file := range []string{filepath.Join(repo.Common, "config"), filepath.Join(repo.GitDir, "config.worktree")} {
			if info, err := os.Stat(file); found && err == nil && info.Mode().IsRegular() {
				config, _ := gitconfig.ReadRepository(ctx, g.state, repo.Top, file) // git obeys no config that it cannot read
				links = appendLinks(links, repo.Top, config.Links)
			}
		}
	}
	return links
}

func appendLinks(links []link, top string, named gitconfig.Links) []link {
	for kind, paths := range [][]string{include: named.Includes, script: named.Scripts, hooksFolder: named.HooksPaths} {
		for _, path := range paths {
			if !filepath.IsAbs(path) {
				path = filepath.Join(top, path)
			}
			if linkKind(kind) == hooksFolder && filepath.Base(path) == "_" { // husky's hooks run the scripts beside their folder
				path = filepath.Dir(path)
			}
			if l := (link{path, linkKind(kind)}); !slices.Contains(links, l) {
				links = append(links, l)
			}
		}
	}
	return links
}

func inodesOf(mounts []remount.Mount) (list []mounted) {
	for _, mount := range mounts {
		entry := mounted{Path: mount.Target}
		if filepath.Base(mount.Target) == "hooks" && mount.Source != mount.Target {
			entry.Inode = inodeOf(mount.Target)
		}
		list = append(list, entry)
	}
	return list
}

func inodeOf(path string) uint64 {
	info, err := os.Lstat(path)
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// isCovered is true in a hooks folder that no sandbox has seen, so that every change is the host's.
func (g *Guard) isCovered(path string) bool {
	return slices.ContainsFunc(g.book.Scope.Mounted, func(m mounted) bool {
		return m.Inode != 0 && project.Contains(m.Path, path) && inodeOf(m.Path) == m.Inode
	})
}
