package provenance

import (
	"bytes"
	"context"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// maxWalk bounds the search. Content that only older commits hold is treated as new.
const maxWalk = 10_000

// Vouch returns those of the files, by absolute path, whose content is at that
// path in a commit of the host's. If git fails, it vouches for none.
func (h History) Vouch(ctx context.Context, files map[string]nofollow.File) map[string]bool {
	repo, found := hostgit.Find(h.Root)
	names := map[string]string{}
	for path := range files {
		top := repo.Top
		if nearest, _ := hostgit.Find(filepath.Dir(path)); nearest.Common == repo.Common { // a worktree within the project
			top = nearest.Top
		}
		if name, inside := strings.CutPrefix(path, top+"/"); found && inside && !strings.Contains("/"+name+"/", "/.git/") {
			names[path] = name
		}
	}
	if len(names) == 0 {
		return nil
	}
	r := h.load()
	if len(r.Trusted) == 0 {
		return nil
	}
	objects, err := hostgit.OpenObjects(ctx, h.Root)
	if err != nil {
		return nil
	}
	defer objects.Close()
	w := walk{objects: objects, made: setOf(r.Made), commits: map[hostgit.ObjectID]commit{}, trees: map[hostgit.ObjectID][]byte{}}
	wanted := map[string]version{}
	for path, name := range names {
		// A checkout may have converted the line ends.
		for _, data := range [][]byte{files[path].Data, bytes.ReplaceAll(files[path].Data, []byte("\r\n"), []byte("\n"))} {
			id := r.Trusted[0].Like("blob", data)
			if _, stored := objects.Read("blob", id); stored {
				wanted[path] = version{name, id, files[path].IsLink()}
				break
			}
		}
	}
	return w.search(r.Trusted, wanted)
}

// version is a file as a tree lists it.
type version struct {
	name   string
	id     hostgit.ObjectID
	isLink bool
}

type commit struct {
	tree    hostgit.ObjectID
	parents []hostgit.ObjectID
}

// walk parses objects itself, so that each step from a trusted commit is checked against its hash.
type walk struct {
	objects *hostgit.Objects
	made    map[hostgit.ObjectID]bool
	commits map[hostgit.ObjectID]commit
	trees   map[hostgit.ObjectID][]byte
}

func (w walk) search(queue []hostgit.ObjectID, wanted map[string]version) map[string]bool {
	vouched, queued := map[string]bool{}, setOf(queue)
	for i := 0; i < min(len(queue), maxWalk) && len(wanted) > 0; i++ {
		if w.made[queue[i]] {
			continue
		}
		current := w.commit(queue[i])
		for path, want := range wanted {
			// Only the commit that brought the content in counts: the host's commits
			// on top of a sandbox's carry its files along.
			has := func(id hostgit.ObjectID) bool { return w.has(id, want) }
			if has(queue[i]) && !slices.ContainsFunc(current.parents, has) {
				vouched[path] = true
				delete(wanted, path)
			}
		}
		for _, parent := range current.parents {
			if !queued[parent] {
				queue, queued[parent] = append(queue, parent), true
			}
		}
		if len(w.trees) > 256 {
			clear(w.trees)
		}
	}
	return vouched
}

func (w walk) commit(id hostgit.ObjectID) commit {
	parsed, known := w.commits[id]
	if known {
		return parsed
	}
	if content, ok := w.objects.Read("commit", id); ok {
		header, _, _ := strings.Cut(string(content), "\n\n")
		for line := range strings.SplitSeq(header, "\n") {
			if tree, ok := strings.CutPrefix(line, "tree "); ok {
				parsed.tree = hostgit.ObjectID(strings.Clone(tree))
			} else if parent, ok := strings.CutPrefix(line, "parent "); ok {
				parsed.parents = append(parsed.parents, hostgit.ObjectID(strings.Clone(parent)))
			}
		}
	}
	w.commits[id] = parsed
	return parsed
}

func (w walk) has(commit hostgit.ObjectID, want version) bool {
	id, mode := w.commit(commit).tree, ""
	for name := range strings.SplitSeq(want.name, "/") {
		if id == "" {
			return false
		}
		id, mode = w.entry(id, name)
	}
	return id == want.id && (mode == "120000") == want.isLink
}

// entry finds a name in a tree, which is a run of "mode name", NUL and a binary id.
func (w walk) entry(tree hostgit.ObjectID, name string) (id hostgit.ObjectID, mode string) {
	rest, known := w.trees[tree]
	if !known {
		if content, ok := w.objects.Read("tree", tree); ok {
			rest = content
		}
		w.trees[tree] = rest
	}
	for size := len(tree) / 2; ; rest = rest[size:] {
		var head []byte
		if head, rest, _ = bytes.Cut(rest, []byte{0}); len(rest) < size {
			return "", ""
		}
		if mode, entryName, _ := bytes.Cut(head, []byte{' '}); string(entryName) == name {
			return hostgit.ObjectID(hex.EncodeToString(rest[:size])), string(mode)
		}
	}
}
