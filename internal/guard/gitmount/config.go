package gitmount

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

// configCopy is the config file that the project's sandboxes see in place of
// the host's. It lasts, and beside it lies the host's last version, which
// shows who changed what. It is mounted, so it is only ever written in place.
type configCopy struct {
	plan                    *Plan
	host, private, checkout string

	mutex sync.Mutex
	// carried is the copy's stamp when it last held nothing for the host.
	carried statcache.Stamp
}

func (c *configCopy) baseFile() string { return c.private + ".base" }

// refresh gives the copy each key that the host has changed.
func (c *configCopy) refresh(ctx context.Context) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !hostpath.Type(c.host).IsRegular() {
		return nil
	}
	host, err := gitconfig.ReadRepository(ctx, c.plan.state, c.checkout, c.host)
	if err != nil {
		return err
	}
	rendered := gitconfig.Render(host.Sandbox)
	if base, err := os.ReadFile(c.baseFile()); err != nil || !bytes.Equal(base, rendered) {
		if err := c.merge(ctx, host.Sandbox); err != nil {
			return err
		}
	}
	if c.carried == "" {
		c.carried = statcache.Of(c.private)
	}
	return nil
}

func (c *configCopy) merge(ctx context.Context, host []gitconfig.Entry) error {
	lock, err := statefile.Lock(c.private + ".flock") // against the project's other sandboxes
	if err != nil {
		return err
	}
	defer lock.Close()
	merged := host
	base, baseErr := parseFile(ctx, c.baseFile())
	if private, err := parseFile(ctx, c.private); err == nil && baseErr == nil {
		before, after := byKey(base), byKey(host)
		hostKept := func(e gitconfig.Entry) bool { return slices.Equal(before[e.Key], after[e.Key]) }
		merged = slices.Concat(
			slices.DeleteFunc(private, func(e gitconfig.Entry) bool { return !hostKept(e) }),
			slices.DeleteFunc(slices.Clone(host), hostKept))
	}
	if err := c.writePrivate(gitconfig.Render(merged)); err != nil {
		return err
	}
	return statefile.Write(c.baseFile(), gitconfig.Render(host))
}

func (c *configCopy) writePrivate(content []byte) error {
	_ = os.Chmod(c.private, 0o644) // a sandbox may have changed it
	file, err := os.OpenFile(c.private, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(gitconfig.Overwrite(file, content), file.Close())
}

func parseFile(ctx context.Context, path string) ([]gitconfig.Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, gitconfig.MaxSize))
	if err != nil {
		return nil, err
	}
	return gitconfig.Parse(ctx, content)
}

func byKey(entries []gitconfig.Entry) map[string][]gitconfig.Entry {
	grouped := map[string][]gitconfig.Entry{}
	for _, entry := range entries {
		grouped[entry.Key] = append(grouped[entry.Key], entry)
	}
	return grouped
}
