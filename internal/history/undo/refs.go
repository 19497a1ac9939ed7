package undo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// errMoved means that git was at work, so that the checkpoint does not hold what a step would replace.
var errMoved = errors.New("git changed it meanwhile")

// maxGitFile bounds an index or a list of refs.
const maxGitFile = 1 << 30

// restoreRefs removes first, since a new branch `a/b` is in the way of an old branch `a`.
func (r repoWriter) restoreRefs() error {
	var failed []error
	for _, ref := range r.Refs {
		if ref.Old == "" {
			failed = append(failed, r.unpack(ref.Name), r.setRef(ref))
		}
	}
	var head bool
	for _, ref := range r.Refs {
		if ref.Name == "HEAD" {
			head = true
		} else if ref.Old != "" {
			failed = append(failed, r.setRef(ref))
		}
		if ref.Name == "refs/stash" { // its log is the list of stashes
			failed = append(failed, r.revert("logs/refs/stash"))
		}
	}
	if head {
		failed = append(failed, r.revert(r.Own("HEAD")))
	}
	return errors.Join(failed...)
}

// setRef writes a loose ref, which outranks a packed one.
func (r repoWriter) setRef(ref checkpoint.Ref) error {
	var value []byte
	if ref.Old != "" {
		value = []byte(ref.Old + "\n")
	}
	return r.replace(ref.Name, value, func(dir nofollow.Dir, name string) bool {
		now, err := dir.ReadFile(name, maxGitFile)
		return err != nil || strings.TrimSpace(string(now)) == ref.New
	})
}

// unpack takes a ref out of packed-refs.
func (r repoWriter) unpack(ref string) error {
	packed, _ := r.dir.ReadFile("packed-refs", maxGitFile)
	kept := []byte(hostgit.WithoutPackedRef(string(packed), ref))
	if len(kept) == len(packed) {
		return nil
	}
	return r.replace("packed-refs", kept, func(dir nofollow.Dir, name string) bool {
		now, _ := dir.ReadFile(name, maxGitFile)
		return bytes.Equal(now, packed)
	})
}

// revert gives a file of the git folder the checkpoint's content, or removes it.
func (r repoWriter) revert(file string) error {
	old, oldErr := r.store.Lookup(r.Old, file)
	now, nowErr := r.store.Lookup(r.New, file)
	if err := errors.Join(oldErr, nowErr); err != nil || old.Content == now.Content || old.Kind != checkpoint.File && old.Kind != checkpoint.Absent {
		return err
	}
	data, err := r.store.Bytes(old)
	if err != nil {
		return err
	} else if old.Kind == checkpoint.File && data == nil {
		data = []byte{}
	}
	return r.replace(file, data, func(dir nofollow.Dir, name string) bool {
		var stat unix.Stat_t
		return dir.Stat(name, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || has(dir, name, now)
	})
}

// replace writes a file, or with nil removes it, under the lock that git takes for it.
func (r repoWriter) replace(file string, data []byte, unchanged func(dir nofollow.Dir, name string) bool) error {
	err := r.makeParents(r.dir, file)
	if err == nil {
		err = inFolderOf(r.dir, file, func(dir nofollow.Dir, name string) error {
			if err := r.lock(dir, name+".lock", data); err != nil {
				return err
			}
			err := errMoved
			if unchanged(dir, name) {
				err = commit(dir, name, data == nil)
			}
			if err != nil || data == nil {
				_ = dir.Remove(name + ".lock")
			}
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", ui.OneLine(file), err)
	}
	return nil
}

func commit(dir nofollow.Dir, name string, remove bool) error {
	if !remove {
		_ = dir.Rmdir(name) // git leaves the folder of a deleted branch `a/b`
		return dir.Rename(name+".lock", name)
	}
	if err := dir.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// lock waits a moment for git. A lock that then still holds the start of this very content is that of an undo that was killed.
func (r repoWriter) lock(dir nofollow.Dir, name string, data []byte) error {
	write := func(file io.Writer) error { _, err := file.Write(data); return err }
	for start := time.Now(); time.Since(start) < time.Second; time.Sleep(10 * time.Millisecond) {
		if err := create(dir, name, 0o644, write); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if held, err := dir.ReadFile(name, maxGitFile); err != nil || !bytes.HasPrefix(data, held) || dir.Remove(name) != nil {
		return fmt.Errorf("git has locked it; if no git is running, delete %s beside it", ui.OneLine(name))
	}
	return create(dir, name, 0o644, write)
}

// makeParents makes the folders above a path. A link in their place is moved aside, and a file, which is a branch, is not.
func (w *writer) makeParents(top nofollow.Dir, file string) error {
	parent := path.Dir(file)
	if parent == "." {
		return nil
	}
	if err := w.makeParents(top, parent); err != nil {
		return err
	}
	return inFolderOf(top, parent, func(dir nofollow.Dir, name string) error {
		var stat unix.Stat_t
		if dir.Stat(name, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG {
			return fmt.Errorf("%s is in the way; rename it", ui.OneLine(parent))
		}
		return w.makeFolder(dir, name, checkpoint.Change{Path: parent})
	})
}
