// Package guestbin puts the guest's binary on disk, where the engine can mount it.
package guestbin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Arch is Go's name for a processor that `uname -m` or an engine names. It is empty if there is no guest for it.
func Arch(machine string) string {
	return map[string]string{"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[machine]
}

// Path is where the guest for a CPU is kept. It is named by its source, so
// sandboxes of several agentbox versions can run side by side.
func Path(st state.Dir, arch string) string {
	hash := sha256.New()
	_ = fs.WalkDir(agentbox.GuestSource, ".", func(name string, _ fs.DirEntry, _ error) error {
		if name != "go.sum" { // large, and go.mod names the same versions
			data, _ := agentbox.GuestSource.ReadFile(name)
			hash.Write(data)
		}
		return nil
	})
	return st.Cache("guest", fmt.Sprintf("%x-%s", hash.Sum(nil)[:8], arch))
}

// Outdated lists the guests that other versions of agentbox left.
func Outdated(st state.Dir) []string {
	dir, current := filepath.Split(Path(st, ""))
	entries, _ := os.ReadDir(dir) // no folder, no guests
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, current) && !strings.HasPrefix(name, ".") { // a dot: it is being written
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// Ensure writes the guest to path unless it is there.
func Ensure(ctx context.Context, path, arch string, streams ui.Streams) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	binary, err := obtain(ctx, arch, streams)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(path, binary, 0o755, renameio.IgnoreUmask())
	}
	if err != nil {
		return fmt.Errorf("cannot prepare the sandbox's guest program: %w", err)
	}
	return nil
}
