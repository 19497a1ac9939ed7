package tarball

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Rules say what Unpack accepts.
type Rules struct {
	// Top, if set, is the one folder of the archive to unpack.
	Top string
	// AnyLink accepts links that point out of the folder. None is ever followed there.
	AnyLink bool
	// KeepPrivate keeps a file that only its owner could read that way.
	KeepPrivate bool
	// KeepTimes keeps the time at which a file was last written.
	KeepTimes bool
	// MaxBytes and MaxEntries are limits, unless 0.
	MaxBytes   int64
	MaxEntries int
}

// Unpack writes an archive into root, and returns the size of its files. A file of the same
// name is replaced only by a whole one. Of a file's mode it keeps only "executable".
func Unpack(in io.Reader, root *os.Root, rules Rules) (size int64, err error) {
	u := &unpacker{Rules: rules, root: root, archive: tar.NewReader(bufio.NewReaderSize(in, bufferSize)), block: make([]byte, bufferSize)}
	defer u.closeFolder()
	for entries := 1; ; entries++ {
		header, err := u.archive.Next()
		if err == io.EOF { // not errors.Is: a lost connection wraps EOF
			return size, nil
		} else if err != nil {
			return size, err
		}
		if rules.MaxBytes > 0 && header.Size > rules.MaxBytes-size {
			return size, fmt.Errorf("it unpacks to more than the limit of %d MiB", rules.MaxBytes>>20)
		}
		if size += header.Size; rules.MaxEntries > 0 && entries > rules.MaxEntries {
			return size, fmt.Errorf("it holds more than the limit of %d files", rules.MaxEntries)
		}
		if err := u.entry(header); err != nil {
			return size, fmt.Errorf("%q: %w", header.Name, err)
		}
	}
}

type unpacker struct {
	Rules
	root    *os.Root
	archive *tar.Reader
	block   []byte
	// folder is the last entry's parent, since most entries share theirs with the one before.
	folder     *os.Root
	folderName string
}

func (u *unpacker) entry(header *tar.Header) error {
	if !filepath.IsLocal(header.Name) {
		return errors.New("the path leaves the archive")
	}
	name, wanted := u.below(header.Name)
	if !wanted || header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	if err := u.enter(path.Dir(name)); err != nil {
		return err
	}
	base := path.Base(name)
	switch header.Typeflag {
	case tar.TypeDir:
		return u.root.MkdirAll(name, 0o755)
	case tar.TypeReg:
		return u.replacing(base, func(name string) error { return u.writeFile(name, header) })
	case tar.TypeSymlink:
		if !u.AnyLink && (path.IsAbs(header.Linkname) || !filepath.IsLocal(path.Join(path.Dir(name), header.Linkname))) {
			return errors.New("the link leaves the archive")
		}
		return u.replacing(base, func(name string) error { return u.folder.Symlink(header.Linkname, name) })
	case tar.TypeLink:
		original, _ := u.below(header.Linkname)
		return u.replacing(base, func(name string) error { return u.root.Link(original, path.Join(u.folderName, name)) })
	}
	return errors.New("it is neither a file, a folder nor a link")
}

// replacing never writes through what is there, which may be a link or a pipe.
func (u *unpacker) replacing(base string, create func(name string) error) error {
	if err := create(base); !errors.Is(err, fs.ErrExist) {
		return err
	}
	part := ".agentbox-" + strconv.FormatUint(rand.Uint64(), 36) //nolint:gosec // a name that is taken only fails
	if err := create(part); err != nil {
		return err
	}
	// A rename alone would not replace an empty folder, and makes ext4 write the file out at once.
	if err := u.folder.Remove(base); err != nil {
		return errors.Join(err, u.folder.Remove(part))
	}
	return u.folder.Rename(part, base)
}

func (u *unpacker) writeFile(base string, header *tar.Header) error {
	mode := fs.FileMode(0o644)
	if header.Mode&0o111 != 0 {
		mode = 0o755
	}
	if u.KeepPrivate && header.Mode&0o044 == 0 {
		mode &= 0o700
	}
	file, err := u.folder.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, u.archive, u.block)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, u.folder.Remove(base))
	}
	if u.KeepTimes {
		return u.folder.Chtimes(base, time.Time{}, header.ModTime)
	}
	return nil
}

func (u *unpacker) enter(dir string) (err error) {
	if u.folder != nil && dir == u.folderName {
		return nil
	}
	u.closeFolder()
	if err = u.root.MkdirAll(dir, 0o755); err == nil {
		u.folder, err = u.root.OpenRoot(dir)
		u.folderName = dir
	}
	return err
}

func (u *unpacker) closeFolder() {
	if u.folder != nil {
		_ = u.folder.Close()
		u.folder = nil
	}
}

// below returns name relative to Top, and whether it lies there.
func (u *unpacker) below(name string) (string, bool) {
	if u.Top == "" {
		return path.Clean(name), true
	}
	return strings.CutPrefix(path.Clean(name), path.Clean(u.Top)+"/")
}
