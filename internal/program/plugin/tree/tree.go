// Package tree holds a plugin's files in memory, so that what is shown, digested and installed is read only once.
package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The names at a plugin's top that are not among its files.
const (
	ReceiptName = ".abx-install.json"
	DataName    = "data"
	gitName     = ".git"
)

// File is a regular file.
type File struct {
	Executable bool
	Content    []byte
}

// Tree maps slash-separated relative paths to files.
type Tree map[string]File

// Digest is the tree_sha256 of a receipt, which covers paths, contents and whether a file is executable.
func (t Tree) Digest() string {
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(t)) {
		mode := "-"
		if t[path].Executable {
			mode = "x"
		}
		fmt.Fprintf(hash, "%s\x00%s\x00%s\n", path, mode, Sum(t[path].Content))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Sum is a SHA-256 in hexadecimal.
func Sum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Write creates the files below dir, for their owner alone.
func (t Tree) Write(dir string) error {
	for path, file := range t {
		if err := file.write(filepath.Join(dir, filepath.FromSlash(path))); err != nil {
			return err
		}
	}
	return nil
}

func (f File) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	mode := os.FileMode(0o600)
	if f.Executable {
		mode = 0o700
	}
	// Exclusive, since a file system may take two spellings for one name.
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(f.Content)
	return errors.Join(err, out.Chmod(mode), out.Close())
}
