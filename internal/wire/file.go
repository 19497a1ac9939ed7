package wire

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// Calls to the guest about files. Each takes a FileRequest, and acts as its user.
const (
	OpReadFile  Kind = 48 // → Entry, then raw bytes
	OpWriteFile Kind = 49 // then raw bytes → Entry; it creates missing parents
	OpStat      Kind = 50 // → Entry
	OpList      Kind = 51 // → an Entry frame each, down to Depth
	OpMakeDir   Kind = 52 // → Entry; it creates missing parents, and fails if the folder exists
	OpMove      Kind = 53 // → Entry of To
	OpRemove    Kind = 54 // removes a file or a whole folder
	OpPack      Kind = 55 // → Entry, then the folder as a tar stream
	OpUnpack    Kind = 56 // then a tar stream to unpack in the folder → Entry
	OpWatch     Kind = 57 // → reply, then a FileEvent frame each, for a Depth of 1 or any
)

// FileRequest names a file. A relative path starts at the user's default folder, and ~ at their home.
type FileRequest struct {
	Path string
	User string `json:",omitempty"`
	To   string `json:",omitempty"`
	// Depth is how many levels a list or a watch covers. Below 1 means 1.
	Depth int `json:",omitempty"`
	// Mode, unless 0, is the permissions of a written file.
	Mode fs.FileMode `json:",omitempty"`
}

// LargeFile is the size from which a file's content is not held in memory, and is worth a Door.
const LargeFile = 256 << 10

// CheckWhole fails if a file that was just copied has shrunk meanwhile, so that the copy may be a part of it.
func CheckWhole(file *os.File, before fs.FileInfo) error {
	if now, err := file.Stat(); err != nil || now.Size() >= before.Size() {
		return err
	}
	return fmt.Errorf("%s shrank while it was copied; copy it again when nothing writes to it", file.Name())
}

// Entry describes a file, or a link itself.
type Entry struct {
	Path         string
	Size         int64
	Mode         fs.FileMode
	Modified     time.Time
	Owner, Group string
	LinkTarget   string `json:",omitempty"`
}

// Kind is file, directory, symlink or other.
func (e Entry) Kind() string {
	return cmp.Or(map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "symlink"}[e.Mode.Type()], "other")
}

// FileEvent is a change below a watched folder.
type FileEvent struct {
	// Name is relative to that folder.
	Name   string
	Change Change
}

// Change is what happened to a file.
type Change string

// The changes. A rename is Renamed for the old name, and Created for the new one.
const (
	Created     Change = "created"
	Written     Change = "written"
	Removed     Change = "removed"
	Renamed     Change = "renamed"
	ModeChanged Change = "mode-changed"
)
