package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"log"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/git/gitconfig"
	"github.com/agentbox-cli/agentbox/internal/guard/remount"
	"github.com/agentbox-cli/agentbox/internal/guard/secretfiles"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/spec"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// hiddenFiles is the guard of the secret files, with the covers that it put in place.
type hiddenFiles struct {
	*secretfiles.Guard
	covers []remount.Mount
	keeper *remount.Keeper
	// taken holds the targets of other mounts. The project's own files have the last word.
	taken map[string]bool
	// ignored is what git in the sandbox was last told to ignore.
	ignored []byte
}

// planCovers adds a cover for each secret file to the spec.
func (s *supervisor) planCovers(list func(*secretfiles.Guard, context.Context) ([]remount.Mount, error)) error {
	patterns, err := secretfiles.Of(s.spec.Config)
	if err := cmp.Or(err, s.tree.Ensure()); err != nil {
		return err
	}
	finder := secretfiles.Finder{Tree: s.tree, Patterns: patterns, State: s.State.Project(s.Project.ID)}
	s.hidden = hiddenFiles{Guard: &secretfiles.Guard{Finder: finder, Notify: s.notify, PartialCovers: s.spec.Settings.PartialCovers}, taken: s.spec.MountTargets()}
	covers, err := list(s.hidden.Guard, s.ctx)
	s.hidden.covers = s.hidden.free(covers)
	for _, cover := range s.hidden.covers {
		s.spec.AddMounts(spec.Bind(cover.Source, cover.Target, true))
	}
	return err
}

func (h *hiddenFiles) free(covers []remount.Mount) []remount.Mount {
	return slices.DeleteFunc(covers, func(cover remount.Mount) bool { return h.taken[cover.Target] })
}

// hideSecretFiles runs just before the container is created.
func (s *supervisor) hideSecretFiles() error {
	err := s.planCovers((*secretfiles.Guard).Start)
	s.hidden.keeper = s.restorer.Keep(s.hidden.covers)
	return err
}

// secretFiles keeps the covers in place, and adds one for each new secret.
func secretFiles(s *supervisor) (concern, error) {
	running := make(chan struct{})
	s.hidden.Author = s.sandboxWrote
	s.watcher.Subscribe(func(change tree.Change) {
		select {
		case <-s.ctx.Done():
		case <-running:
			if s.ctx.Err() == nil && s.hidden.Matters(change) {
				s.updateCovers(change)
			}
		}
	})
	return concern{
		ready: func() error {
			defer close(running)
			return s.ignoreCovers()
		},
		detach: func(v *visit) error {
			for _, warning := range s.hidden.Staged(context.WithoutCancel(s.ctx)) {
				v.notify("%s", warning)
			}
			return nil
		},
		end: func() {
			s.hidden.keeper.Close()
			if !slices.ContainsFunc(sandbox.Sockets(s.State, s.Project.ID), func(other sandbox.Socket) bool { return other != s.Socket }) {
				s.hidden.RemovePlaceholders()
			}
		},
	}, nil
}

func (s *supervisor) updateCovers(change tree.Change) {
	covers, err := s.hidden.Update(s.ctx)
	if err != nil {
		err = s.restorer.Abort(err)
	} else {
		covers = s.hidden.free(covers)
		var both errgroup.Group
		both.Go(func() error { return s.hidden.keeper.Update(s.ctx, change, covers) })
		both.Go(func() error { return s.updateServiceCovers(change, covers) })
		err = both.Wait()
	}
	if err == nil {
		err = s.ignoreCovers()
	}
	if err != nil {
		log.Print(err)
	}
}

// ignoreCovers adds the hidden files to the user's own ignore rules. Otherwise `git add -A` fails at the first cover.
func (s *supervisor) ignoreCovers() error {
	rules := s.hidden.IgnoreRules()
	if bytes.Equal(rules, s.hidden.ignored) {
		return nil
	}
	s.hidden.ignored = rules
	file := wire.File{Path: gitconfig.IgnoreFile}
	for _, c := range s.concerns {
		if i := slices.IndexFunc(c.files, func(f wire.File) bool { return f.Path == file.Path }); i >= 0 {
			file = c.files[i]
		}
	}
	file.Data = slices.Concat(file.Data, []byte("\n"), rules)
	ctx, cancel := context.WithTimeout(s.ctx, guestPatience)
	defer cancel()
	return s.guest.Call(ctx, wire.OpFiles, []wire.File{file}, nil)
}
