package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

// openMarker exists from the first sandbox's start to the last sweep.
const openMarker = "open"

// book is what a guard keeps in the project's state, where no sandbox reaches.
type book struct {
	contents
	dir     string
	loaded  statcache.Stamp
	changed bool
}

// contents is saved with gob, since JSON would mangle a name that is not UTF-8.
type contents struct {
	Scope    scope
	Baseline map[string]version
	Aside    []Finding
}

// scope is what the baseline covers.
type scope struct {
	// Outside is the git folder of a linked worktree or a submodule.
	Outside           string
	Patterns, Routine []string
	// Masked are the folders, relative to the project, that every running sandbox has a mask on.
	Masked []mounted
	Git    gitScope
	// Mounted is what every running sandbox has a guard's mount on.
	Mounted []mounted
}

// version is a file's state. The zero value is no file.
type version struct {
	Mode fs.FileMode
	// Digest names the stored content. It is empty for a file that is too large to keep.
	Digest digest
	// Stamp spares reading an untouched file.
	Stamp statcache.Stamp
}

type digest string

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(hex.EncodeToString(sum[:]))
}

// is ignores the permissions, except for a file that became executable.
func (v version) is(file nofollow.File) bool {
	return v.Digest == digestOf(file.Data) && v.Mode.Type() == file.Mode.Type() && (v.Mode&0o111 != 0 || file.Mode&0o111 == 0)
}

func (b *book) path(names ...string) string {
	return filepath.Join(append([]string{b.dir}, names...)...)
}

func (b *book) isOpen() bool { return statcache.Of(b.path(openMarker)) != "" }

func (b *book) load() error {
	stamp := statcache.Of(b.path("book"))
	if stamp == b.loaded && b.Baseline != nil {
		return nil
	}
	loaded := contents{Baseline: map[string]version{}}
	if stamp != "" {
		data, err := os.ReadFile(b.path("book"))
		if err == nil {
			err = gob.NewDecoder(bytes.NewReader(data)).Decode(&loaded)
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w; check the project's hooks and tool settings yourself, then move %s away", b.path("book"), err, b.dir)
		}
	}
	b.contents, b.loaded = loaded, stamp
	return nil
}

func (b *book) save() error {
	if !b.changed {
		return nil
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(b.contents); err != nil {
		return err
	}
	if err := statefile.Write(b.path("book"), data.Bytes()); err != nil {
		return err
	}
	b.loaded, b.changed = statcache.Of(b.path("book")), false
	return nil
}

func (b *book) setScope(s scope) {
	// Not reflect.DeepEqual, for which an empty list differs from the nil that gob makes of it.
	if fmt.Sprint(s) != fmt.Sprint(b.Scope) {
		b.Scope, b.changed = s, true
	}
}

func (b *book) set(path string, v version) {
	if b.Baseline[path] != v {
		b.Baseline[path], b.changed = v, true
	}
}

func (b *book) forgetExcept(kept map[string]sighting) {
	before := len(b.Baseline)
	maps.DeleteFunc(b.Baseline, func(path string, _ version) bool { _, ok := kept[path]; return !ok })
	b.changed = b.changed || len(b.Baseline) != before
}

// keep stores a file's content.
func (b *book) keep(file nofollow.File) (version, error) {
	v := version{Mode: file.Mode, Digest: digestOf(file.Data)}
	path := b.path("content", string(v.Digest))
	if statcache.Of(path) != "" {
		return v, nil
	}
	return v, statefile.Write(path, file.Data)
}

// file returns a stored version, which is empty if there is none.
func (b *book) file(v version) (nofollow.File, error) {
	if v.Digest == "" {
		return nofollow.File{}, nil
	}
	data, err := os.ReadFile(b.path("content", string(v.Digest)))
	return nofollow.File{Mode: v.Mode, Data: data}, err
}

func (b *book) dropUnusedContent() {
	used := map[digest]bool{}
	for _, v := range b.Baseline {
		used[v.Digest] = true
	}
	for _, finding := range b.Aside {
		used[finding.New.Digest], used[finding.Restored.Digest] = true, true
	}
	entries, _ := os.ReadDir(b.path("content"))
	for _, entry := range entries {
		if !used[digest(entry.Name())] {
			_ = os.Remove(b.path("content", entry.Name()))
		}
	}
}
