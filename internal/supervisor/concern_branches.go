package supervisor

import (
	"context"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/guard/branches"
	"github.com/agentbox-cli/agentbox/internal/guard/tree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// otherBranches takes back the sandbox's moves of branches that other checkouts are on.
func otherBranches(s *supervisor) (concern, error) {
	repo, area, mounted := s.git.plan.Repository()
	if !mounted {
		return concern{}, nil
	}
	guard := branches.New(repo, area, s.watcher.Add)
	var told sync.Map
	check := func(notify func(string, ...any)) {
		for _, notice := range guard.Check(context.WithoutCancel(s.ctx)) {
			if _, repeated := told.LoadOrStore(notice, nil); !repeated {
				notify("%s", notice)
			}
		}
	}
	s.watcher.Subscribe(func(change tree.Change) {
		if change.Touches(func(path string) bool { return hostpath.Contains(repo.Common, path) }) {
			check(s.notify)
		}
	})
	return concern{
		detach: func(v *visit) error { check(v.notify); return nil },
		end:    func() { check(s.notify) },
	}, nil
}
