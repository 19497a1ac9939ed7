package checkpoint

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// stamp changes whenever a file does: no program can set the change time. The zero stamp matches no file.
type stamp struct {
	inode             uint64
	changed, modified int64
}

func stampOf(stat *unix.Stat_t) stamp { return stamp{stat.Ino, stat.Ctim.Nano(), stat.Mtim.Nano()} }

// settled returns the zero stamp for a file that changed so shortly before
// now that it could change again within the same tick of the file system's clock.
func (s stamp) settled(now time.Time) stamp {
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 3 * time.Second // FAT counts in twos
	}
	if s.changed > now.Add(-tick).UnixNano() {
		return stamp{}
	}
	return s
}

// node is an entry as the last scan saw it.
type node struct {
	Named
	stamp    stamp
	children []node
	// isFolder tells it of an entry that is not held.
	isFolder bool
	// fresh marks a file that no earlier scan held.
	fresh bool
	// stale marks a folder whose listing may no longer be the stored one.
	stale bool
}

// find returns the node at a path below n, or nil.
func (n *node) find(below string) *node {
	for name := range strings.SplitSeq(below, "/") {
		i, found := slices.BinarySearchFunc(n.children, name, func(c node, name string) int { return strings.Compare(c.Name, name) })
		if !found {
			return nil
		}
		n = &n.children[i]
	}
	return n
}

// index lets a scan pass over what has not changed. It also remembers which files are held.
type index struct {
	indexHeader
	// files is the project, and outside is the git folder at Outside.
	files, outside node
	// size is that of its file.
	size int
}

type indexHeader struct {
	// Masked are the last sandbox's masks.
	Masked []string
	// Outside is the git folder of a linked worktree or a submodule, and Worktree the project's name in it.
	Outside, Worktree string
	// Rules are the files that decided what is ignored.
	Rules statcache.Sources
}

// readIndex returns an empty index in place of a missing or damaged one.
func readIndex(path string) *index {
	data, _ := os.ReadFile(path)
	x := &index{size: len(data)}
	if len(data) < crc32.Size || crc32.ChecksumIEEE(data[crc32.Size:]) != binary.BigEndian.Uint32(data) {
		return x
	}
	d := newDecoder(data[crc32.Size:])
	if json.Unmarshal([]byte(d.name()), &x.indexHeader) == nil {
		d.node(&x.files)
		d.node(&x.outside)
	}
	return x
}

func (d *decoder) node(n *node) {
	d.named(&n.Named)
	n.stamp = stamp{d.number(), int64(d.number()), int64(d.number())}
	n.isFolder = d.take(1)[0] == 1
	if n.Kind == Folder {
		n.children = make([]node, d.number())
		for i := range n.children {
			d.node(&n.children[i])
		}
	}
}

func (n *node) appendAll(data []byte) []byte {
	data = n.appendTo(data)
	for _, number := range [...]uint64{n.stamp.inode, uint64(n.stamp.changed), uint64(n.stamp.modified)} {
		data = binary.BigEndian.AppendUint64(data, number)
	}
	if data = append(data, 0); n.isFolder {
		data[len(data)-1] = 1
	}
	if n.Kind == Folder {
		data = binary.BigEndian.AppendUint64(data, uint64(len(n.children)))
		for i := range n.children {
			data = n.children[i].appendAll(data)
		}
	}
	return data
}

// write does not wait for the disk: the checksum shows a file that a crash cut short.
func (x *index) write(path string) error {
	header, err := json.Marshal(x.indexHeader)
	if err != nil {
		return err
	}
	data := append(append(make([]byte, crc32.Size, crc32.Size+x.size+x.size/8), header...), 0)
	data = x.outside.appendAll(x.files.appendAll(data))
	binary.BigEndian.PutUint32(data, crc32.ChecksumIEEE(data[crc32.Size:]))
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
