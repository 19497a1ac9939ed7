// Package tarball moves a folder as a tar stream. Both directions stay below
// their root whatever links or names they meet, so either side may be untrusted.
package tarball

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

const bufferSize = 128 << 10

// Pack writes root's folders, files and links, and returns the size of the files. Other kinds, such as sockets, are left out.
func Pack(out io.Writer, root *os.Root) (int64, error) {
	buffered := bufio.NewWriterSize(out, bufferSize)
	p := newPacker(tar.NewWriter(buffered), func(string, fs.DirEntry) Choice { return Take })
	if err := p.folder(root, "."); err != nil {
		return 0, err
	}
	return p.size, errors.Join(p.archive.Close(), buffered.Flush())
}

// Choice is what Add does with an entry.
type Choice int

// The choices. LookInside leaves out a folder itself, but asks about its content.
const (
	Take Choice = iota
	Leave
	LookInside
)

// Add is Pack for the chosen entries, into an archive that stays open.
func Add(archive *tar.Writer, root *os.Root, choose func(name string, entry fs.DirEntry) Choice) error {
	return newPacker(archive, choose).folder(root, ".")
}

// AddFile adds a file that exists only in memory.
func AddFile(archive *tar.Writer, name string, data []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err := archive.Write(data)
	return err
}

type packer struct {
	archive *tar.Writer
	block   []byte
	choose  func(name string, entry fs.DirEntry) Choice
	size    int64
}

func newPacker(archive *tar.Writer, choose func(string, fs.DirEntry) Choice) *packer {
	return &packer{archive: archive, block: make([]byte, bufferSize), choose: choose}
}

func (p *packer) folder(dir *os.Root, prefix string) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return fmt.Errorf("%s: %w", prefix, err)
	}
	for _, entry := range entries {
		if err := p.entry(dir, entry, path.Join(prefix, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) entry(dir *os.Root, entry fs.DirEntry, name string) error {
	choice := p.choose(name, entry)
	if choice == Leave {
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)} // rounding could give a time in the future
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = dir.Readlink(entry.Name()); err != nil {
			return err
		}
		return p.archive.WriteHeader(header)
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		below, err := dir.OpenRoot(entry.Name())
		if err != nil {
			return err
		}
		defer below.Close()
		if choice == Take {
			if err := p.archive.WriteHeader(header); err != nil {
				return err
			}
		}
		return p.folder(below, name)
	case 0:
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
		file, err := dir.OpenFile(entry.Name(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		defer file.Close()
		if err := p.archive.WriteHeader(header); err != nil {
			return err
		}
		copied, err := io.CopyBuffer(p.archive, io.LimitReader(file, header.Size), p.block)
		if p.size += copied; err == nil && copied < header.Size {
			return fmt.Errorf("%s is shorter than its stated size; copy it again when nothing writes to it", name)
		}
		return err
	}
	return nil
}
