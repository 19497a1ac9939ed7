package mask

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Unlisted returns a notice about folders that deserve a mask and have none, or
// else "". It names a folder once, and never one whose line the user deleted.
//
// named looks names up in an index of the project, which is walked only when the result has changed.
func Unlisted(ctx context.Context, root string, masked []string, st state.ProjectDir, named func(...string) []string) (string, error) {
	presets, err := preset.All()
	if err != nil {
		return "", err
	}
	var signs []string
	for _, p := range presets {
		for dir, manifests := range p.Masks {
			signs = append(append(signs, dir), manifests...)
		}
	}
	cache, key := st.Path("known-dirs.json"), fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, masked, named(signs...))))
	if _, unchanged := statcache.Load[bool](cache, key); unchanged {
		return "", nil
	}
	found, err := Detect(ctx, root, st)
	if err != nil {
		return "", err
	}
	_ = statcache.Store(cache, key, nil, true) // a cache that cannot be written only costs time
	fresh, err := Remember(st, slices.Concat(found.Dirs, masked))
	fresh = slices.DeleteFunc(fresh, func(dir string) bool { return covers(masked, dir) })
	if err != nil || len(fresh) == 0 {
		return "", err
	}
	names := ui.List(fresh, ui.ListLength)
	return fmt.Sprintf("not masked, so shared with the sandbox: %s. To give the sandbox its own, add a line to %s", names, fileName), nil
}

// Remember notes that the user knows of these folders, and returns those that are new.
func Remember(st state.ProjectDir, dirs []string) ([]string, error) {
	file := st.Path("known-dirs")
	data, _ := os.ReadFile(file) // without it, all are new
	known := map[string]bool{}
	for line := range strings.SplitSeq(string(data), "\n") {
		known[line] = true
	}
	var fresh []string
	for _, dir := range dirs {
		if !known[dir] {
			known[dir] = true
			fresh = append(fresh, dir)
			data = append(data, dir+"\n"...)
		}
	}
	if len(fresh) == 0 {
		return nil, nil
	}
	return fresh, statefile.Write(file, data)
}
