package agenthome

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/document"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// These functions may be used on a sandbox's home: they stay inside the root, never block on a pipe, and are bounded.

const (
	maxDocument = 4 << 20
	maxEntries  = 100_000
)

// stamp is empty if nothing is there.
func stamp(root *os.Root, name string) statcache.Stamp {
	info, err := root.Lstat(name)
	if err != nil {
		return ""
	}
	return statcache.OfInfo(info)
}

// list returns a folder's entries, sorted, without following links among them.
func list(root *os.Root, dir string) ([]fs.FileInfo, error) {
	folder, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.Readdir(maxEntries)
	if len(entries) == maxEntries {
		return nil, fmt.Errorf("%s has %d entries or more", dir, maxEntries)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// readSmall gives no text and no info for a missing file.
func readSmall(root *os.Root, name string, limit int64) ([]byte, fs.FileInfo, error) {
	file, info, err := plainfile.Open(root.OpenFile, name, os.O_RDONLY)
	if nofollow.IsGone(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if info.Size() > limit {
		return nil, nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	text, err := io.ReadAll(io.LimitReader(file, limit))
	return text, info, err
}

func readDocument(root *os.Root, name string) (*document.Document, fs.FileInfo, error) {
	text, info, err := readSmall(root, name, maxDocument)
	if err != nil {
		return nil, nil, err
	}
	content, err := document.Parse(name, text)
	return content, info, err
}

func writeDocument(root *os.Root, name string, content *document.Document) error {
	text, err := content.Encode()
	if err != nil {
		return err
	}
	return writeFile(root, name, text)
}

func writeFile(root *os.Root, name string, text []byte) error {
	return replace(root, name, 0o600, func(file *os.File) error {
		_, err := file.Write(text)
		return err
	})
}

// replace swaps a file for what fill writes, in one step. It does not wait for the
// disk, as renameio would: a first import is thousands of files, and all can be made again.
func replace(root *os.Root, name string, mode fs.FileMode, fill func(*os.File) error) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(name), ".agentbox-"+rand.Text())
	file, err := root.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}
