package sweep

import (
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// gitFiles are the entries of a git folder that can name a program.
var gitFiles = map[string]role{"config": gitConfig, "config.worktree": gitConfig, "commondir": commonDir}

// resumeFiles are run by `git rebase --continue` and its like.
var resumeFiles = map[string]map[string]role{
	"rebase-merge": {"git-rebase-todo": rebaseTodo, "strategy": mergeStrategy},
	"sequencer":    {"opts": mergeStrategy},
}

func (s *scan) dotGit(path string) {
	s.checkouts = append(s.checkouts, filepath.Dir(path))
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
	if hostpath.Exists(dir+"/commondir") || hostpath.Exists(dir+"/objects") && hostpath.Exists(dir+"/refs") {
		s.gitDir(dir)
	}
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
	// `git init` tests for links with one named tXXXXXX, and never writes to such a name.
	isProbe := len(entry.Name()) == len("tXXXXXX") && entry.Name()[0] == 't' && s.gitDirs[filepath.Dir(path)]
	if entry.Type() == fs.ModeSymlink && !isProbe {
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
		case hostpath.Exists(path + "/HEAD"):
			s.gitDir(path)
			if !s.isRepository(path) {
				s.gitDirsBelow(path)
			}
		default:
			s.gitDirsBelow(path)
		}
	}
}

// isRepository is true only where git agrees, and so refuses to keep a submodule further down.
func (s *scan) isRepository(dir string) bool {
	head, _ := s.read(dir + "/HEAD")
	id, err := hex.DecodeString(strings.TrimSuffix(string(head.Data), "\n"))
	validHead := !head.IsLink() && (strings.HasPrefix(string(head.Data), "ref: refs/") || err == nil && len(id) >= 20)
	return validHead && hostpath.Exists(dir+"/objects/.") && hostpath.Exists(dir+"/refs/.") && !hostpath.Exists(dir+"/commondir")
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
