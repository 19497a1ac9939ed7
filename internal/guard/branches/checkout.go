package branches

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

const (
	maxRefSize    = 4 << 10
	maxPackedSize = 64 << 20
	// tailSize holds the last entry of a reflog, whose message is a commit's first line.
	tailSize = 16 << 10
)

// view is another checkout at one moment.
type view struct {
	hostgit.Repo
	// ref is the branch that it is on, and tip the value of that ref: empty if there is none.
	ref, tip string
	log      logEnd
}

// logEnd is the last entry of a checkout's own reflog, and where it ends.
type logEnd struct {
	entry string
	size  int64
}

// commit is where the entry left HEAD. It is empty for a deleted branch.
func (l logEnd) commit() string {
	fields := strings.SplitN(l.entry, " ", 3)
	if len(fields) < 3 || !ascii.Only(fields[1], ascii.Hex) || strings.Trim(fields[1], "0") == "" {
		return ""
	}
	return fields[1]
}

func (g *Guard) look(checkout hostgit.Repo) view {
	v := view{Repo: checkout, ref: g.branchOf(checkout), log: g.logAt(checkout, -1)}
	if v.ref != "" {
		v.tip = g.valueOf(v.ref)
	}
	return v
}

// branchOf is empty for a detached HEAD, and for one that is kept in a reftable.
func (g *Guard) branchOf(checkout hostgit.Repo) string {
	head, _ := g.area.Read(filepath.Join(checkout.GitDir, "HEAD"), maxRefSize)
	name, onBranch := strings.CutPrefix(strings.TrimSpace(string(head.Data)), "ref: "+branchPrefix)
	if !onBranch || name == ".invalid" || !filepath.IsLocal(name) || name != filepath.Clean(name) {
		return ""
	}
	return branchPrefix + name
}

// logAt returns the entry that ends at an offset, or with -1 the last.
func (g *Guard) logAt(checkout hostgit.Repo, end int64) logEnd {
	file, err := g.area.Open(filepath.Join(checkout.GitDir, "logs", "HEAD"))
	if err != nil {
		return logEnd{}
	}
	defer file.Close()
	if end < 0 {
		end, _ = file.Seek(0, io.SeekEnd)
	}
	tail := make([]byte, min(end, tailSize))
	if _, err := file.ReadAt(tail, end-int64(len(tail))); err != nil {
		return logEnd{}
	}
	tail = bytes.TrimSuffix(tail, []byte("\n"))
	return logEnd{string(tail[bytes.LastIndexByte(tail, '\n')+1:]), end}
}

// valueOf reads the loose ref first: git packs a ref before it removes the loose one.
func (g *Guard) valueOf(ref string) string {
	path := filepath.Join(g.repo.Common, ref)
	if info, err := os.Lstat(path); err == nil && !info.IsDir() {
		loose, _ := g.area.Read(path, maxRefSize)
		return strings.TrimSpace(string(loose.Data))
	}
	path = filepath.Join(g.repo.Common, "packed-refs")
	if stamp := statcache.Of(path); stamp != g.packedStamp {
		file, _ := g.area.Read(path, maxPackedSize)
		g.packedStamp, g.packed = stamp, map[string]string{}
		for name, id := range hostgit.PackedRefs(string(file.Data)) {
			if strings.HasPrefix(name, branchPrefix) {
				g.packed[name] = id
			}
		}
	}
	return g.packed[ref]
}
