package gitmount

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const maxCarriedBranches = 100

// upstream is what a branch tracks. The zero value is nothing.
type upstream struct{ remote, merge string }

// CarryUpstreams tells the host's config what the branches track now. Nothing
// else goes back: a new remote, for one, would let a sandbox choose where the
// host's git connects to.
func (p *Plan) CarryUpstreams(ctx context.Context) error {
	var errs []error
	for _, config := range p.copies() {
		if err := config.carry(ctx); err != nil {
			errs = append(errs, fmt.Errorf("the branches' upstreams were not saved to %s; set them with `git branch -u`: %w", config.host, err))
		}
	}
	return errors.Join(errs...)
}

func (c *configCopy) carry(ctx context.Context) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	stamp := statcache.Of(c.private)
	if stamp == c.carried {
		return nil
	}
	base, err := parseFile(ctx, c.baseFile())
	if err != nil {
		return err
	}
	private, err := parseFile(ctx, c.private)
	if err != nil { // git inside would fail from now on
		return c.writePrivate(gitconfig.Render(base))
	}
	c.carried = stamp
	before, after, known := upstreams(base), upstreams(private), byKey(base)
	changed := map[string]upstream{}
	for branch := range before {
		if after[branch] == (upstream{}) {
			changed[branch] = upstream{}
		}
	}
	for branch, now := range after {
		hostKnowsRemote := now.remote == "." || known["remote."+now.remote+".url"] != nil
		if now != before[branch] && hostKnowsRemote && strings.HasPrefix(now.merge, "refs/") {
			changed[branch] = now
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return c.editHost(func(draft string) error {
		branches := slices.Sorted(maps.Keys(changed))
		for _, branch := range branches[:min(len(branches), maxCarriedBranches)] {
			if err := setUpstream(ctx, draft, branch, changed[branch]); err != nil {
				return err
			}
		}
		return nil
	})
}

func upstreams(entries []gitconfig.Entry) map[string]upstream {
	found := map[string]upstream{}
	for _, entry := range entries {
		switch section, branch, name := entry.Split(); {
		case section == "branch" && name == "remote":
			found[branch] = upstream{entry.Value, found[branch].merge}
		case section == "branch" && name == "merge":
			found[branch] = upstream{found[branch].remote, entry.Value}
		}
	}
	return found
}

func setUpstream(ctx context.Context, file, branch string, to upstream) error {
	for _, setting := range [][2]string{{"remote", to.remote}, {"merge", to.merge}} {
		key, value := "branch."+branch+"."+setting[0], setting[1]
		if value == "" {
			_, _ = hostgit.Run(ctx, "/", "config", "--file", file, "--unset-all", key) // fails if the host has done so too
		} else if _, err := hostgit.Run(ctx, "/", "config", "--file", file, "--replace-all", "--", key, value); err != nil {
			return err
		}
	}
	return nil
}

// editHost changes the host's config in place, under git's own lock. Git would
// replace the file, which drops its cover in every running sandbox.
func (c *configCopy) editHost(edit func(draft string) error) error {
	dir, err := c.plan.areaOf(c.host).Parent(c.host, false)
	if err != nil {
		return err
	}
	defer dir.Close()
	name := filepath.Base(c.host)
	before := statcache.Of(c.host)
	unlock := func() {}
	defer func() { unlock() }()
	return gitconfig.EditInPlace(dir, name, func(content []byte) ([]byte, error) {
		edited, err := c.editDraft(content, edit)
		if err != nil {
			return nil, err
		}
		// The lock covers the write alone, since a kill would leave it in git's way.
		lock, err := dir.OpenFile(name+".lock", os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return nil, err
		}
		unlock = func() { _, _ = lock.Close(), dir.Remove(name+".lock") } // git reports a stale lock itself
		if statcache.Of(c.host) != before {
			return nil, fmt.Errorf("%s changed meanwhile", c.host)
		}
		return edited, nil
	})
}

func (c *configCopy) editDraft(content []byte, edit func(draft string) error) ([]byte, error) {
	dir, err := os.MkdirTemp("", "agentbox-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, "config")
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return nil, err
	}
	if err := edit(draft); err != nil {
		return nil, err
	}
	return os.ReadFile(draft)
}
