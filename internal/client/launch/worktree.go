package launch

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/git/worktree"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// enterWorktree makes the named worktree the project, and returns the folder in it that matches dir.
func (l *launcher) enterWorktree(ctx context.Context, dir string) (string, error) {
	// Ctrl-C must not leave half a checkout.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	w, err := worktree.Open(ctx, l.state, l.project, l.Worktree, l.streams.Notice)
	if err != nil {
		return "", err
	}
	dir = filepath.Join(w.Project.Root, strings.TrimPrefix(dir, l.project.Root))
	l.project = w.Project
	if info, err := os.Stat(dir); err == nil && info.IsDir() && hostpath.RealPath(dir) == dir {
		return dir, nil
	}
	return w.Project.Root, nil
}
