// Package gitmount guards a project's git folders with mounts. Each folder is
// pinned, so that it cannot be swapped, and its config and hooks are covered by
// copies that only sandboxes use. Git inside can then change them as usual,
// and the host's git never reads the result.
package gitmount

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// Every mount slows the start. Folders beyond these numbers are left to the watcher.
const (
	maxSubmodules = 8
	maxWorktrees  = 32
)

// Plan is the mounts for one sandbox.
type Plan struct {
	// Mounts lists a folder before what is in it.
	Mounts  []remount.Mount
	Notices []string

	state state.ProjectDir
	root  string
	tree  *tree.Tree
	// repo is zero if git does not work in the sandbox.
	repo hostgit.Repo
	// area holds all the git folders: the project, or the git folder outside it.
	area nofollow.Folder

	// mutex guards what Extend adds to.
	mutex   sync.Mutex
	configs []*configCopy
	hooks   []hooksCopy
}

// New plans the mounts, and brings the copies up to date.
func New(ctx context.Context, dir state.ProjectDir, index *tree.Tree) (*Plan, error) {
	p := &Plan{state: dir, root: index.Root(), tree: index, area: nofollow.Folder(index.Root())}
	if err := p.guardOwn(ctx); err != nil {
		return nil, err
	}
	_, err := p.Extend(ctx)
	return p, err
}

// Repository returns the project's repository and the folder that holds it, if the sandbox has it.
func (p *Plan) Repository() (repo hostgit.Repo, area nofollow.Folder, mounted bool) {
	return p.repo, p.area, p.repo.Common != ""
}

func (p *Plan) guardOwn(ctx context.Context) error {
	dir, root := p.state, p.root
	dotGit := filepath.Join(root, ".git")
	repo, found := hostgit.At(root)
	switch kind := hostpath.Type(dotGit); {
	case kind == fs.ModeSymlink:
		return fmt.Errorf("%s is a link, which a sandbox could have written; put the real folder in its place, or remove the link", dotGit)
	case !found:
		return nil
	case kind.IsRegular():
		p.add(dotGit, dotGit, true)
	}
	if outside := hostgit.Outside(ctx, dir, root); outside != "" {
		p.area = nofollow.Folder(outside)
		p.add(outside, outside, false)
	} else if !hostpath.Contains(root, repo.GitDir) || !hostpath.Contains(root, repo.Common) {
		p.Notices = append(p.Notices, fmt.Sprintf("git does not work in the sandbox: %s does not name this checkout as its own; "+
			"after moving a worktree, run `git worktree repair` in it", repo.Common))
		return nil
	}
	p.repo = repo
	p.coverRepository(repo.Common, root)
	if repo.GitDir != repo.Common {
		p.coverOwnWorktree(repo.GitDir)
	}
	for _, gitDir := range submodules(filepath.Join(repo.GitDir, "modules"), maxSubmodules) {
		p.coverRepository(gitDir, gitDir)
	}
	for _, config := range p.configs {
		// Without a copy, the host's own file is all that there is to show.
		if err := config.refresh(ctx); errors.Is(err, hostgit.ErrNoGit) {
			p.add(config.host, config.host, true)
		} else if err != nil {
			return fmt.Errorf("cannot read %s; repair it on the host: %w", config.host, err)
		} else {
			p.add(config.private, config.host, false)
		}
	}
	return p.refreshHooks()
}

// Refresh passes the host's changes on to the copies. With none, it runs no process.
func (p *Plan) Refresh(ctx context.Context) error {
	errs := []error{p.refreshHooks()}
	for _, config := range p.copies() {
		if err := config.refresh(ctx); !errors.Is(err, hostgit.ErrNoGit) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (p *Plan) copies() []*configCopy {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.configs
}

func (p *Plan) isMounted(target string) bool {
	return slices.ContainsFunc(p.Mounts, func(m remount.Mount) bool { return m.Target == target })
}

func (p *Plan) add(source, target string, readOnly bool) {
	if !p.isMounted(target) {
		p.Mounts = append(p.Mounts, remount.Mount{Source: source, Target: target, ReadOnly: readOnly})
	}
}

// pin makes a folder and those above it mount points, which cannot be renamed.
func (p *Plan) pin(dir string) {
	if dir != string(p.areaOf(dir)) {
		p.pin(filepath.Dir(dir))
		p.add(dir, dir, false)
	}
}

func (p *Plan) privatePath(host string) string {
	return filepath.Join(p.state.GitCopies(), fmt.Sprintf("%s-%.8x", filepath.Base(host), sha256.Sum256([]byte(host))))
}

func (p *Plan) coverRepository(gitDir, checkout string) {
	p.pin(gitDir)
	p.coverConfig(filepath.Join(gitDir, "config"), checkout)
	p.coverConfig(filepath.Join(gitDir, "config.worktree"), checkout)
	// A link cannot be mounted over. The watcher guards it, and the sweep what it leads to.
	if hooks := filepath.Join(gitDir, "hooks"); hostpath.Type(hooks) == fs.ModeDir {
		p.hooks = append(p.hooks, hooksCopy{host: hooks, private: p.privatePath(hooks)})
		p.add(p.privatePath(hooks), hooks, false)
	}
}

func (p *Plan) coverConfig(file, checkout string) {
	if hostpath.Type(file).IsRegular() {
		p.configs = append(p.configs, &configCopy{plan: p, host: file, private: p.privatePath(file), checkout: checkout})
	}
}

func (p *Plan) coverOwnWorktree(gitDir string) {
	p.pin(gitDir)
	p.coverConfig(filepath.Join(gitDir, "config.worktree"), p.root)
	p.freeze(gitDir, "commondir", "gitdir")
}

func (p *Plan) freeze(gitDir string, names ...string) {
	for _, name := range names {
		if file := filepath.Join(gitDir, name); hostpath.Type(file).IsRegular() {
			p.add(file, file, true)
		}
	}
}

// submodules finds the git folders below dir. A submodule's name may contain slashes.
func submodules(dir string, limit int) (found []string) {
	for _, child := range folders(dir) {
		if len(found) < limit && hostpath.Type(filepath.Join(child, "HEAD")).IsRegular() {
			found, child = append(found, child), filepath.Join(child, "modules")
		}
		if len(found) < limit {
			found = append(found, submodules(child, limit-len(found))...)
		}
	}
	return found
}

// folders lists the real folders in a real folder.
func folders(dir string) (found []string) {
	if hostpath.Type(dir) != fs.ModeDir {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}
