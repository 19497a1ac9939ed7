package secretfiles

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

// standInSuffix marks the file that the sandbox gets in place of a .env.
const (
	standInSuffix = ".sandbox"
	standInFor    = ".env"
)

// read returns a regular file of the project, never through a link to another.
func (f Finder) read(path string) ([]byte, fs.FileInfo, error) {
	file, err := nofollow.Folder(f.Tree.Root()).Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > textfile.MaxSize {
		return nil, nil, fmt.Errorf("%s is not a regular file of at most %d MiB", f.relative(path), textfile.MaxSize>>20)
	}
	data, err := io.ReadAll(io.LimitReader(file, textfile.MaxSize))
	return data, info, err
}

// cover returns what to mount over a hidden file.
//
// It is /dev/null rather than an empty file, which git would stage. A stand-in
// is a copy, since a sandbox could swap the project's own for a link.
func (g *Guard) cover(path string, hidden []secret) string {
	if filepath.Base(path) != standInFor {
		return os.DevNull
	}
	data, info, err := g.read(path + standInSuffix)
	if err == nil && slices.ContainsFunc(hidden, func(s secret) bool { return s.ID.Inode == info.Sys().(*syscall.Stat_t).Ino }) {
		err = fmt.Errorf("%s is itself hidden", g.relative(path+standInSuffix))
	}
	standIn := g.State.Path("secret-files", shortHash(path)+standInFor)
	if err == nil {
		if current, missing := os.ReadFile(standIn); missing != nil || !bytes.Equal(current, data) {
			// In place, for the sandboxes that have it mounted.
			err = os.WriteFile(standIn, data, 0o644)
		}
	}
	if err == nil {
		return standIn
	}
	if !errors.Is(err, fs.ErrNotExist) {
		g.tell("%s is empty in the sandbox: %v", g.relative(path), err)
	}
	return os.DevNull
}

// makePlaceholders gives each stand-in that has no .env beside it an empty one to be mounted on.
func (g *Guard) makePlaceholders(ctx context.Context) error {
	for _, standIn := range g.Tree.Find(func(_, name string) bool { return name == standInFor+standInSuffix }) {
		path := strings.TrimSuffix(standIn, standInSuffix)
		if hostpath.Exists(path) || !g.Patterns.Hides(g.relative(path)) {
			continue
		}
		if showsInStatus(ctx, path) {
			g.tell("%s cannot appear as %s until git ignores that name; add %[2]s to .gitignore", g.relative(standIn), standInFor)
			continue
		}
		if err := g.makePlaceholder(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("cannot make a place for %s: %w", g.relative(standIn), err)
		}
		if _, err := g.Tree.Refresh(); err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) makePlaceholder(path string) error {
	root, err := os.OpenRoot(g.Tree.Root())
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(g.relative(path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), root.Chtimes(g.relative(path), placeholderTime(), placeholderTime()))
}

// RemovePlaceholders deletes the placeholders that nobody has written to. Call it when the project's last sandbox is gone.
func (g *Guard) RemovePlaceholders() {
	root, err := os.OpenRoot(g.Tree.Root())
	if err != nil {
		return
	}
	defer root.Close()
	for _, s := range g.current() {
		if info, err := root.Lstat(g.relative(s.Path)); err == nil && info.Size() == 0 && info.ModTime().Equal(placeholderTime()) {
			_ = root.Remove(g.relative(s.Path))
		}
	}
}

// placeholderTime tells a placeholder from an empty file of the user's, also after a crash.
func placeholderTime() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }
