package gitmount

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// Extend plans for the worktrees and credentials that have appeared since, and returns all mounts.
func (p *Plan) Extend(ctx context.Context) ([]remount.Mount, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.guardOthers(ctx)
	err := p.guardRemembered(ctx)
	return slices.Clone(p.Mounts), err
}

// guardRemembered hides the configs that earlier sandboxes had covered, and remembers this one's.
// A sandbox cannot move one, but it can remove the HEAD beside it, or close its folder, so that no search finds it.
func (p *Plan) guardRemembered(ctx context.Context) error {
	record := p.state.Path("git", "covered.json")
	before, _ := statcache.Load[[]string](record, "")
	var now []string
	for _, file := range before {
		if p.isMounted(file) || !hostpath.Contains(string(p.areaOf(file)), file) {
			continue
		}
		if _, err := os.Lstat(file); os.IsPermission(err) {
			return fmt.Errorf("cannot look for credentials in %s, which the sandbox could open; run `chmod u+rx` on the folders above it", file)
		}
		if p.holdsCredentials(file) {
			p.hideConfig(ctx, file)
		}
	}
	for _, config := range p.configs {
		now = append(now, config.host)
	}
	if slices.Sort(now); slices.Equal(before, now) {
		return nil
	}
	return statcache.Store(record, "", nil, now)
}

// MayExtend reports whether a change to path can give Extend something to do.
func MayExtend(path string) bool {
	return slices.Contains([]string{".git", "HEAD", "config", "config.worktree", "gitdir"}, filepath.Base(path))
}

// guardOthers covers the git folders that are not the project's own.
func (p *Plan) guardOthers(ctx context.Context) {
	var gitDirs []string
	if p.repo.Common != "" {
		p.freezeOtherCheckouts()
		gitDirs = append(gitDirs, p.repo.Common)
	}
	for _, path := range p.tree.Named(".git", "HEAD") {
		if dir := filepath.Dir(path); filepath.Base(path) == ".git" {
			gitDirs = append(gitDirs, path)
		} else if hostpath.Type(filepath.Join(dir, "objects")) == fs.ModeDir { // a bare repository
			gitDirs = append(gitDirs, dir)
		}
	}
	for _, gitDir := range gitDirs {
		p.hideCredentials(ctx, gitDir)
	}
}

// freezeOtherCheckouts protects the checkouts that the sandbox cannot see, and would take for deleted.
// Their reflogs must stay their own too, since package branches goes by them.
func (p *Plan) freezeOtherCheckouts() {
	others := p.repo.Others()
	for _, other := range others[:min(len(others), maxWorktrees)] {
		if other.GitDir != p.repo.Common {
			p.pin(filepath.Dir(other.GitDir))
			p.add(other.GitDir, other.GitDir, true)
		}
	}
	if p.repo.GitDir == p.repo.Common {
		return
	}
	p.freeze(p.repo.Common, "HEAD", "index")
	if logs := filepath.Join(p.repo.Common, "logs"); hostpath.Type(logs) == fs.ModeDir {
		p.pin(logs)
		p.freeze(logs, "HEAD")
	}
	if modules := filepath.Join(p.repo.Common, "modules"); hostpath.Type(modules) == fs.ModeDir {
		p.add(modules, modules, true)
	}
}

// hideCredentials covers each config that holds any, in a git folder and in those of its submodules and worktrees.
func (p *Plan) hideCredentials(ctx context.Context, gitDir string) {
	if hostpath.Type(gitDir) != fs.ModeDir {
		return
	}
	for _, name := range []string{"config", "config.worktree"} {
		if file := filepath.Join(gitDir, name); !p.isMounted(file) && p.holdsCredentials(file) {
			p.hideConfig(ctx, file)
		}
	}
	for _, below := range slices.Concat(submodules(filepath.Join(gitDir, "modules"), math.MaxInt), folders(filepath.Join(gitDir, "worktrees"))) {
		p.hideCredentials(ctx, below)
	}
}

func (p *Plan) holdsCredentials(file string) bool {
	if !hostpath.Type(file).IsRegular() {
		return false
	}
	read, err := p.areaOf(file).Read(file, gitconfig.MaxSize)
	// A sandbox can close a file to us, and open it again for itself.
	return os.IsPermission(err) || gitconfig.MayHoldCredentials(string(read.Data))
}

func (p *Plan) hideConfig(ctx context.Context, file string) {
	gitDir := filepath.Dir(file)
	// A folder that is read-only cannot be renamed, and a pin would make it writable.
	if !slices.ContainsFunc(p.Mounts, func(m remount.Mount) bool { return m.ReadOnly && hostpath.Contains(m.Target, gitDir) }) {
		p.pin(gitDir)
	}
	config := &configCopy{plan: p, host: file, private: p.privatePath(file), checkout: "/"}
	if err := config.refresh(ctx); err != nil { // git cannot read it either
		p.add(os.DevNull, file, true)
		return
	}
	p.configs = append(p.configs, config)
	p.add(config.private, file, false)
}

// areaOf returns the folder that holds path, and that no sandbox can replace.
func (p *Plan) areaOf(path string) nofollow.Folder {
	if hostpath.Contains(string(p.area), path) {
		return p.area
	}
	return nofollow.Folder(p.root)
}
