package checkpoint

import (
	"bytes"
	"encoding/binary"
	"path"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
)

// Kind says what a name stood for. The numbers are part of the storage format.
type Kind byte

// A checkpoint holds files, links and folders. Of the other kinds it knows only
// the name, which keeps an undo from taking them for something new.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Ignored
	Hidden
	Masked
	TooLarge
	Unreadable
	Special
)

// Held reports whether the checkpoint has the content.
func (k Kind) Held() bool { return k == File || k == Link || k == Folder }

// Entry is one name in a folder.
type Entry struct {
	Kind Kind
	// Mode is the permission bits.
	Mode uint16
	// Content is a file's bytes, a link's target or a folder's listing.
	blobs.Content
}

// Named is an entry with its name.
type Named struct {
	Name string
	Entry
}

func (n *Named) appendTo(data []byte) []byte {
	data = append(append(data, n.Name...), 0, byte(n.Kind))
	data = binary.BigEndian.AppendUint16(data, n.Mode)
	return append(binary.BigEndian.AppendUint64(data, uint64(n.Size)), n.ID[:]...)
}

// decoder reads listings and the index. Names are parts of text, which saves an allocation for each.
type decoder struct {
	data []byte
	text string
	at   int
}

func newDecoder(data []byte) *decoder { return &decoder{data: data, text: string(data)} }

func (d *decoder) take(n int) []byte {
	d.at += n
	return d.data[d.at-n : d.at]
}

func (d *decoder) number() uint64 { return binary.BigEndian.Uint64(d.take(8)) }

func (d *decoder) name() string {
	name, _, _ := strings.Cut(d.text[d.at:], "\x00")
	d.at += len(name) + 1
	return name
}

func (d *decoder) named(n *Named) {
	n.Name = d.name()
	n.Kind = Kind(d.take(1)[0])
	n.Mode = binary.BigEndian.Uint16(d.take(2))
	n.Size = int64(d.number())
	n.ID = blobs.ID(d.take(len(n.ID)))
}

// List returns a folder's entries, sorted by name. Anything else has none.
func (s *Store) List(folder Entry) ([]Named, error) {
	if folder.Kind != Folder {
		return nil, nil
	}
	data, err := s.blobs.Get(folder.ID)
	var entries []Named
	for d := newDecoder(data); d.at < len(data); {
		entries = append(entries, Named{})
		d.named(&entries[len(entries)-1])
	}
	return entries, err
}

// Lookup returns the entry at a path below a folder.
func (s *Store) Lookup(folder Entry, below string) (Entry, error) {
	for name := range strings.SplitSeq(below, "/") {
		entries, err := s.List(folder)
		i, found := slices.BinarySearchFunc(entries, name, func(n Named, name string) int { return strings.Compare(n.Name, name) })
		if !found {
			return Entry{}, err
		}
		folder = entries[i].Entry
	}
	return folder, nil
}

// Bytes returns a small file's content or a link's target. Anything else has none.
func (s *Store) Bytes(entry Entry) ([]byte, error) {
	if entry.Kind != File && entry.Kind != Link {
		return nil, nil
	}
	var data bytes.Buffer
	err := s.blobs.Copy(&data, entry.Content)
	return data.Bytes(), err
}

// Change is a path whose entry differs between two states.
type Change struct {
	Path     string
	Old, New Entry
}

// Walk calls visit for each difference below two folders, parents first. It enters a folder if visit returns true.
func (s *Store) Walk(dir Change, visit func(Change) bool) error {
	before, err := s.List(dir.Old)
	if err != nil {
		return err
	}
	after, err := s.List(dir.New)
	for err == nil && len(before)+len(after) > 0 {
		var change Change
		var name string
		inBefore := len(before) > 0 && (len(after) == 0 || before[0].Name <= after[0].Name)
		inAfter := len(after) > 0 && (len(before) == 0 || after[0].Name <= before[0].Name)
		if inBefore {
			name, change.Old, before = before[0].Name, before[0].Entry, before[1:]
		}
		if inAfter {
			name, change.New, after = after[0].Name, after[0].Entry, after[1:]
		}
		if change.Old == change.New {
			continue
		}
		if change.Path = path.Join(dir.Path, name); visit(change) {
			err = s.Walk(change, visit)
		}
	}
	return err
}
