package release

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/agentbox-cli/agentbox/internal/lib/tarball"
)

// The largest agent unpacks to about 420 MB, and the one with the most files has a few thousand.
const (
	maxUnpackedSize = 4 << 30
	maxEntries      = 100_000
	bufferSize      = 1 << 20
)

// unpack fills the new folder dir and returns the executable's path in it.
func (a artifact) unpack(ctx context.Context, dir string, progress Progress) (string, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if a.archive {
		err = a.extract(ctx, root, progress)
	} else {
		err = os.Rename(a.path, filepath.Join(dir, path.Base(a.executable[0])))
	}
	if err != nil {
		return "", err
	}
	for _, pattern := range a.executable {
		matches, _ := fs.Glob(root.FS(), pattern) // a bad pattern matches nothing
		for _, name := range matches {
			if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				return name, finishExecutable(root, name)
			}
		}
	}
	return "", fmt.Errorf("it holds no %s, so this version is laid out differently; try another", strings.Join(a.executable, " or "))
}

// finishExecutable also waits for the disk, so that a power cut cannot leave an empty program in place.
func finishExecutable(root *os.Root, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(file.Chmod(0o755), file.Sync(), file.Close())
}

func (a artifact) extract(ctx context.Context, root *os.Root, progress Progress) error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { file.Close() })()
	err = extractTarGz(io.TeeReader(file, progress.Step("unpacking", info.Size())), a.root, root)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// extractTarGz writes what lies below the archive's folder top into root.
func extractTarGz(packed io.Reader, top string, root *os.Root) error {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(packed, bufferSize))
	if err != nil {
		return err
	}
	if _, err := tarball.Unpack(unzipped, root, tarball.Rules{Top: top, MaxBytes: maxUnpackedSize, MaxEntries: maxEntries}); err != nil {
		return err
	}
	// gzip checks its own sum at the very end, the only check where the maker publishes none.
	if _, err = io.CopyN(io.Discard, unzipped, bufferSize); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
