// Package branches keeps a sandbox from moving a branch that another checkout is on.
//
// No mount can do that, since git replaces ref files and packs them into one.
// But git notes each move that a checkout makes in that checkout's own reflog,
// which the sandbox cannot write. A move without such a note is taken back.
package branches

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	branchPrefix = "refs/heads/"
	// patience lets a git command that changes several files finish.
	patience = 100 * time.Millisecond
	// maxWaits bounds one check, however busy the repository is.
	maxWaits = 20
)

// Guard watches the branches of the checkouts beside one sandbox's.
type Guard struct {
	repo hostgit.Repo
	area nofollow.Folder
	// watch is told of each folder that holds a guarded ref.
	watch func(dir string)

	mutex sync.Mutex
	// good holds, by git folder, each checkout with the tip that it gave its branch.
	good        map[string]view
	watched     statcache.Sources
	packed      map[string]string
	packedStamp statcache.Stamp
}

// New notes where the branches are. area is the folder, out of the sandbox's power to replace, that holds the git folders.
func New(repo hostgit.Repo, area nofollow.Folder, watch func(dir string)) *Guard {
	g := &Guard{repo: repo, area: area, watch: watch, good: map[string]view{}, watched: statcache.Sources{}}
	g.strays()
	return g
}

// Check puts back each branch that was moved from outside its checkout, and returns what to tell the user.
func (g *Guard) Check(ctx context.Context) (notices []string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	earlier := map[view]bool{}
	for waits := 0; ; waits++ {
		unsettled := map[view]bool{}
		for _, v := range g.strays() {
			if waits < maxWaits && (!earlier[v] || g.isBusy(v)) {
				unsettled[v] = true
			} else if notice := g.settle(ctx, v); notice != "" {
				notices = append(notices, ui.OneLine(notice))
			}
		}
		if earlier = unsettled; len(earlier) == 0 {
			return notices
		}
		time.Sleep(patience)
	}
}

// strays follows the checkouts' own moves, and returns those whose branch is somewhere else.
func (g *Guard) strays() (strays []view) {
	var views []view
	users := map[string]int{}
	for _, checkout := range g.repo.Others() {
		// With no reflog, nothing tells who moved a branch. What is known stays, since a sandbox can close a folder for a while.
		if v := g.look(checkout); v.log.size > 0 {
			g.watchRef(v.ref)
			views, users[v.ref] = append(views, v), users[v.ref]+1
		}
	}
	for _, v := range views {
		good, known := g.good[v.GitDir]
		known = known && good.ref == v.ref
		// A branch that was forced into two checkouts has no one owner. The sandbox gains nothing by joining it.
		if v.ref == "" || users[v.ref] > 1 || !known && v.ref == g.branchOf(g.repo) {
			delete(g.good, v.GitDir)
			continue
		}
		switch {
		case !known || g.logAt(v.Repo, good.log.size) != good.log: // an expired log proves nothing
			good = v
		case v.log != good.log && (v.tip == v.log.commit() || !g.isSwitching(v)):
			good.log, good.tip = v.log, v.log.commit()
		}
		if g.good[v.GitDir] = good; v.tip != good.tip && good.tip != "" {
			strays = append(strays, v)
		}
	}
	return strays
}

// isSwitching is true when the log's last entry may be about the checkout's next branch. Git writes it before HEAD.
func (g *Guard) isSwitching(v view) bool {
	return isLocked(filepath.Join(v.GitDir, "HEAD")) || g.branchOf(v.Repo) != v.ref
}

func (g *Guard) isBusy(v view) bool {
	return g.isSwitching(v) || isLocked(filepath.Join(v.Common, v.ref))
}

func (g *Guard) watchRef(ref string) {
	for dir := filepath.Dir(ref); dir != "."; dir = filepath.Dir(dir) {
		// Git removes a folder of refs when it is empty, and the watch goes with it.
		if path := filepath.Join(g.repo.Common, dir); g.watched[path] != statcache.Of(path) {
			g.watched.Add(path)
			g.watch(path)
		}
	}
}

// settle ends a branch's straying, either way.
func (g *Guard) settle(ctx context.Context, v view) (notice string) {
	good := g.good[v.GitDir]
	// Some git libraries write no reflog. The index, which the sandbox cannot write either, then shows the commit as the checkout's.
	if hostgit.IsStaged(ctx, v.Repo, v.tip) && !hostgit.IsStaged(ctx, v.Repo, good.tip) {
		g.good[v.GitDir] = v
		return ""
	}
	name, what, advice := strings.TrimPrefix(v.ref, branchPrefix), "deleted", ""
	if v.tip != "" {
		what, advice = fmt.Sprintf("moved to %.12s", v.tip), fmt.Sprintf("; if you want that commit there, run `git merge %.12s` in that checkout", v.tip)
	}
	event := fmt.Sprintf("branch %s, which %s has checked out, was %s from outside that checkout", name, v.Top, what)
	switch err := g.restore(v, good.tip); {
	case errors.Is(err, errChanged):
		return "" // the change brings another check
	case err != nil:
		g.good[v.GitDir] = v
		return fmt.Sprintf("%s, and cannot be put back (%v); once that is mended, run `git update-ref HEAD %s` in that checkout", event, err, good.tip)
	}
	return fmt.Sprintf("%s, and is back at %.12s%s", event, good.tip, advice)
}

var errChanged = errors.New("the checkout changed meanwhile")

// restore writes a loose ref under git's own lock. Git itself would follow a link that the sandbox put among the reflogs.
func (g *Guard) restore(v view, tip string) error {
	if head := filepath.Join(v.GitDir, "HEAD"); isLocked(head) {
		return fmt.Errorf("%s.lock exists", head)
	}
	dir, err := g.area.Parent(filepath.Join(v.Common, v.ref), true)
	if err != nil {
		return err
	}
	defer dir.Close()
	name := filepath.Base(v.ref)
	lock, err := dir.OpenFile(name+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = lock.WriteString(tip + "\n")
	if err = errors.Join(err, lock.Close()); err == nil && g.look(v.Repo) != v {
		err = errChanged
	}
	if err == nil {
		err = dir.Rename(name+".lock", name)
	}
	if err != nil {
		_ = dir.Remove(name + ".lock")
	}
	return err
}

func isLocked(path string) bool { return hostpath.Exists(path + ".lock") }
