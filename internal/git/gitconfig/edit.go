package gitconfig

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// MaxSize bounds a config file.
const MaxSize = 4 << 20

// EditInPlace changes a config file without replacing it, which would drop a mount over it.
func EditInPlace(dir *os.Root, name string, edit func(content []byte) ([]byte, error)) error {
	file, err := nofollow.OpenRegular(dir, name, os.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return err
	} else if len(content) > MaxSize {
		return fmt.Errorf("%s: %w", file.Name(), nofollow.ErrNotPlain)
	}
	edited, err := edit(content)
	if err != nil || bytes.Equal(edited, content) {
		return err
	}
	return Overwrite(file, edited)
}

// Overwrite replaces a config's content. A reader never finds it empty, or with a piece of an old line at its end.
func Overwrite(file *os.File, content []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	padding := bytes.Repeat([]byte("\n"), max(0, int(min(info.Size(), MaxSize))-len(content)))
	if _, err := file.WriteAt(slices.Concat(content, padding), 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(content)))
}
