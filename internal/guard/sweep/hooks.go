package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

// A hook in the work tree cannot be set aside at once: git in the sandbox may be
// about to commit it, or be halfway through a rebase. So from its change until the
// next sweep, the host's git is diverted to a copy of the earlier hooks.

// diversion is the line in the repository's config. Git ignores it if the file is gone.
func (g *Guard) diversion() gitconfig.Entry {
	return gitconfig.Entry{Key: "include.path", Value: g.book.path("earlier-hooks.gitconfig")}
}

// hooksChanged reports whether a hook in the work tree differs from the baseline.
func (s *scan) hooksChanged() bool {
	for path, seen := range s.files {
		if base := s.book.Baseline[path]; seen.role == workTreeHook && base.Stamp != statcache.OfInfo(seen.info) && !s.isCovered(path) {
			if file, err := s.read(path); !nofollow.IsGone(err) && (err != nil || !base.is(file)) {
				return true
			}
		}
	}
	return false
}

func (g *Guard) divertHooks() error {
	if g.book.Scope.Git.Hooks == "" {
		return nil
	}
	lines := gitconfig.Render([]gitconfig.Entry{g.diversion()})
	err := g.editConfig(func(config []byte) ([]byte, error) {
		if bytes.Contains(config, lines) {
			return config, nil
		}
		if !bytes.HasSuffix(config, []byte("\n")) {
			config = append(config, '\n')
		}
		return slices.Concat(config, lines), g.copyEarlierHooks()
	})
	if err != nil {
		return fmt.Errorf("a git hook changed, and the host's git cannot be kept from it: %w", err)
	}
	return nil
}

// copyEarlierHooks keeps the baseline's paths, so that a hook finds the scripts beside it.
func (g *Guard) copyEarlierHooks() error {
	mirror := g.book.path("earlier-hooks")
	if err := errors.Join(os.RemoveAll(mirror), os.Mkdir(mirror, 0o700)); err != nil {
		return err
	}
	for path, v := range g.book.Baseline {
		file, err := g.book.file(v)
		if err != nil || v.Digest == "" {
			continue
		}
		if file.IsLink() && g.area(string(file.Data)) != "" {
			file.Data = []byte(mirror + string(file.Data))
		}
		_ = nofollow.Folder(mirror).Write(mirror+path, file) // a hook that is missing does not run
	}
	config := gitconfig.Render([]gitconfig.Entry{{Key: "core.hookspath", Value: mirror + g.book.Scope.Git.Hooks}})
	return statefile.Write(g.diversion().Value, config)
}

func (g *Guard) endDiversion() error {
	if !hostpath.Exists(g.diversion().Value) {
		return nil
	}
	lines := gitconfig.Render([]gitconfig.Entry{g.diversion()})
	err := g.editConfig(func(config []byte) ([]byte, error) {
		before, after, _ := bytes.Cut(config, lines)
		if bytes.HasPrefix(after, []byte("\t")) { // git has added a line to the section
			return slices.Concat(before, []byte("[include]\n"), after), nil
		}
		return slices.Concat(before, after), nil
	})
	if nofollow.IsGone(err) {
		err = nil
	}
	return errors.Join(err, os.Remove(g.diversion().Value))
}

// editConfig writes in place, which keeps the file's cover. It does not wait for git's lock, which a sandbox can hold.
func (g *Guard) editConfig(edit func([]byte) ([]byte, error)) error {
	path := g.book.Scope.Git.Config
	area := g.area(path)
	if area == "" { // the project is a folder of a checkout
		area = nofollow.Folder(filepath.Dir(path))
	}
	dir, err := area.Parent(path, false)
	if err != nil {
		return err
	}
	defer dir.Close()
	return gitconfig.EditInPlace(dir, filepath.Base(path), edit)
}
