package hostgit

import (
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects with it
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const maxRemembered = 10_000

// ObjectID is git's name for an object, in hexadecimal.
type ObjectID string

// Names reports whether id is the name of the object with this kind (blob, tree, commit) and content.
func (id ObjectID) Names(kind string, content []byte) bool { return id == id.Like(kind, content) }

// Like names an object with the hash function that made id.
func (id ObjectID) Like(kind string, content []byte) ObjectID {
	hash := sha1.New() //nolint:gosec // as above
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "%s %d\x00", kind, len(content))
	hash.Write(content)
	return ObjectID(hex.EncodeToString(hash.Sum(nil)))
}

// Tracked tells which of the paths, slash-separated and relative to root, git
// tracks. A file maps to its staged content, and a folder to that of a file in
// it. Others, and all outside a repository, map to "". While the index is
// unchanged, asking again runs no process.
//
// A sandbox can add any name to the index. It cannot stage content that it has
// never seen, which ObjectID.Names checks.
func Tracked(ctx context.Context, cache state.ProjectDir, root string, paths ...string) (map[string]ObjectID, error) {
	repo, found := Find(root)
	if !found || len(paths) == 0 {
		return nil, nil
	}
	file := cache.Path("git", "tracked.json")
	known, current := statcache.Load[map[string]ObjectID](file, repo.GitDir)
	if current && !slices.ContainsFunc(paths, func(name string) bool { _, ok := known[name]; return !ok }) {
		return known, nil
	}

	sources := statcache.Sources{}
	sources.Add(filepath.Join(repo.GitDir, "index"))
	output, err := Run(ctx, root, "ls-files", "--stage", "-z")
	if errors.Is(err, ErrNoGit) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	tracked := map[string]ObjectID{}
	if len(known) <= maxRemembered { // other callers are about to ask again, and one process answers all
		for name := range known {
			tracked[name] = ""
		}
	}
	for _, name := range paths {
		tracked[name] = ""
	}
	for _, line := range Fields(output) {
		entry, name, _ := strings.Cut(line, "\t")
		for ; name != "." && name != "/"; name = path.Dir(name) {
			if _, wanted := tracked[name]; wanted {
				tracked[name] = ObjectID(strings.Fields(entry)[1])
			}
		}
	}
	return tracked, statcache.Store(file, repo.GitDir, sources, tracked)
}
