package gitmount

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const maxHookSize = 64 << 20

// hooksCopy is the hooks folder that the project's sandboxes see in place of the host's.
type hooksCopy struct{ host, private string }

func (p *Plan) refreshHooks() error {
	for _, hooks := range p.hooks {
		if err := hooks.refresh(p.area); err != nil {
			return fmt.Errorf("cannot copy %s for the sandbox: %w", hooks.host, err)
		}
	}
	return nil
}

// refresh repeats in the copy what the host has changed since the last time.
func (h hooksCopy) refresh(area nofollow.Folder) error {
	now := map[string]statcache.Stamp{}
	_ = filepath.WalkDir(h.host, func(path string, entry fs.DirEntry, err error) error {
		if name, below := strings.CutPrefix(path, h.host+"/"); err == nil && below && !entry.IsDir() && !strings.HasSuffix(name, ".sample") {
			if info, err := entry.Info(); err == nil {
				now[name] = statcache.OfInfo(info)
			}
		}
		return nil
	})
	record, private := h.private+".json", nofollow.Folder(h.private)
	before, known := statcache.Load[map[string]statcache.Stamp](record, "")
	if known && maps.Equal(before, now) {
		return nil
	}
	if err := errors.Join(os.MkdirAll(h.private, 0o755), os.Chmod(h.private, 0o755)); err != nil {
		return err
	}
	// What fails below is the sandbox's doing, or a file that git could not run either.
	for name := range before {
		if now[name] == "" {
			_ = private.Remove(filepath.Join(h.private, name))
		}
	}
	for name, stamp := range now {
		if before[name] == stamp {
			continue
		}
		if file, err := area.Read(filepath.Join(h.host, name), maxHookSize); err == nil {
			_ = private.Write(filepath.Join(h.private, name), file)
		}
	}
	return statcache.Store(record, "", nil, now)
}
