package e2bwire

import (
	"encoding/json"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// FileRequest is the request of each call about files.
type FileRequest struct {
	Path        string `json:"path,omitempty"`
	Depth       int    `json:"depth,omitempty"`
	Recursive   bool   `json:"recursive,omitempty"`
	Source      string `json:"source,omitempty"`
	Destination string `json:"destination,omitempty"`
}

// EntryReply is the reply to Stat, MakeDir and Move.
type EntryReply struct {
	Entry Entry `json:"entry"`
}

// Listing is the reply to ListDir.
type Listing struct {
	Entries []Entry `json:"entries"`
}

// Int64 is written as a string, and read from a number too.
type Int64 int64

// MarshalJSON implements json.Marshaler.
func (n Int64) MarshalJSON() ([]byte, error) { return json.Marshal(strconv.FormatInt(int64(n), 10)) }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Int64) UnmarshalJSON(data []byte) error {
	return json.Unmarshal([]byte(strings.Trim(string(data), `"`)), (*int64)(n))
}

const (
	typeFile      = "FILE_TYPE_FILE"
	typeDirectory = "FILE_TYPE_DIRECTORY"
	typeSymlink   = "FILE_TYPE_SYMLINK"
)

// Entry describes a file.
type Entry struct {
	Name          string    `json:"name"`
	Path          string    `json:"path"`
	Type          string    `json:"type"`
	Size          Int64     `json:"size"`
	Mode          uint32    `json:"mode"`
	Permissions   string    `json:"permissions"`
	Owner         string    `json:"owner"`
	Group         string    `json:"group"`
	ModifiedTime  time.Time `json:"modifiedTime"`
	SymlinkTarget string    `json:"symlinkTarget,omitempty"`
}

// EntryOf is the reverse of Entry.Wire.
func EntryOf(entry wire.Entry) Entry {
	shown := Entry{
		Name: path.Base(entry.Path), Path: entry.Path, Type: typeFile, Size: Int64(entry.Size), Mode: uint32(entry.Mode.Perm()),
		Permissions: entry.Mode.String(), Owner: entry.Owner, Group: entry.Group, ModifiedTime: entry.Modified.UTC(),
	}
	if entry.Mode.IsDir() {
		shown.Type = typeDirectory
	} else if entry.Mode&fs.ModeSymlink != 0 {
		shown.Type, shown.SymlinkTarget = typeSymlink, entry.LinkTarget
	}
	return shown
}

// Wire is the entry as the rest of agentbox has it.
func (e Entry) Wire() wire.Entry {
	mode := fs.FileMode(e.Mode).Perm()
	switch {
	case e.SymlinkTarget != "" || e.Type == typeSymlink: // envd gives a link the type of its target
		mode |= fs.ModeSymlink
	case e.Type == typeDirectory:
		mode |= fs.ModeDir
	case e.Type != typeFile:
		mode |= fs.ModeIrregular
	}
	return wire.Entry{Path: e.Path, Size: int64(e.Size), Mode: mode, Modified: e.ModifiedTime, Owner: e.Owner, Group: e.Group, LinkTarget: e.SymlinkTarget}
}

// WatchMessage is one message of WatchDir's stream. One of its fields is set, and Start comes first.
type WatchMessage struct {
	Start      *Empty     `json:"start,omitempty"`
	Filesystem *FileEvent `json:"filesystem,omitempty"`
	Keepalive  *Empty     `json:"keepalive,omitempty"`
}

// FileEvent is a change below a watched folder.
type FileEvent struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

var eventTypes = [...]struct {
	change wire.Change
	name   string
}{
	{wire.Created, "EVENT_TYPE_CREATE"},
	{wire.Written, "EVENT_TYPE_WRITE"},
	{wire.Removed, "EVENT_TYPE_REMOVE"},
	{wire.Renamed, "EVENT_TYPE_RENAME"},
	{wire.ModeChanged, "EVENT_TYPE_CHMOD"},
}

// FileEventOf is the reverse of FileEvent.Wire.
func FileEventOf(event wire.FileEvent) FileEvent {
	for _, known := range eventTypes {
		if known.change == event.Change {
			return FileEvent{Name: event.Name, Type: known.name}
		}
	}
	return FileEvent{Name: event.Name}
}

// Wire is the event as the rest of agentbox has it, unless its type is unknown.
func (e FileEvent) Wire() (wire.FileEvent, bool) {
	for _, known := range eventTypes {
		if known.name == e.Type {
			return wire.FileEvent{Name: e.Name, Change: known.change}, true
		}
	}
	return wire.FileEvent{}, false
}
