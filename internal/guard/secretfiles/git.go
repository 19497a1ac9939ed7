package secretfiles

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/state"
)

// checkoutPatience is how long a new file may wait for the index that would list it.
const checkoutPatience = time.Second

// dropTracked takes the files that git tracks out of found. A sandbox can put
// any name in the index, so a file that was hidden comes out only if git has its very content.
func (f Finder) dropTracked(ctx context.Context, before memory, found map[string]secret) {
	var paths []string
	for path := range found {
		paths = append(paths, path)
	}
	for path, id := range f.tracked(ctx, paths, func(path string) bool { return !before.held(found[path]) }) {
		if !before.held(found[path]) {
			delete(found, path)
		} else if content, _, err := f.read(path); err == nil && len(content) > 0 && id.Names("blob", content) {
			delete(found, path)
		}
	}
}

// tracked asks the repository nearest to each path. Where git fails, nothing is tracked, which hides more.
func (f Finder) tracked(ctx context.Context, paths []string, isNew func(string) bool) map[string]hostgit.ObjectID {
	tracked := map[string]hostgit.ObjectID{}
	for repo, names := range byRepo(paths) {
		if slices.ContainsFunc(names, func(name string) bool { return isNew(filepath.Join(repo.Top, name)) }) {
			awaitCheckout(repo)
		}
		cache := state.ProjectDir(f.State.Path("secret-files", shortHash(repo.Top)))
		ids, _ := hostgit.Tracked(ctx, cache, repo.Top, names...)
		for _, name := range names {
			if ids[name] != "" {
				tracked[filepath.Join(repo.Top, name)] = ids[name]
			}
		}
	}
	return tracked
}

// byRepo groups paths by their checkout, relative to its top.
func byRepo(paths []string) map[hostgit.Repo][]string {
	groups := map[hostgit.Repo][]string{}
	for _, path := range paths {
		if repo, found := hostgit.Find(filepath.Dir(path)); found {
			groups[repo] = append(groups[repo], strings.TrimPrefix(strings.TrimPrefix(path, repo.Top), "/"))
		}
	}
	return groups
}

// awaitCheckout gives git time to write the index, which it does after the files.
func awaitCheckout(repo hostgit.Repo) {
	for start := time.Now(); time.Since(start) < checkoutPatience; time.Sleep(5 * time.Millisecond) {
		if !hostpath.Exists(filepath.Join(repo.GitDir, "index.lock")) {
			return
		}
	}
}

// showsInStatus reports whether a new file at path would appear in `git status`.
func showsInStatus(ctx context.Context, path string) bool {
	if _, found := hostgit.Find(filepath.Dir(path)); !found {
		return false
	}
	_, err := hostgit.Run(ctx, filepath.Dir(path), "check-ignore", "--quiet", filepath.Base(path))
	return err != nil && !errors.Is(err, hostgit.ErrNoGit)
}

// ignoreRules returns gitignore lines for exactly these files.
func ignoreRules(paths []string) []byte {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	var lines []string
	for _, names := range byRepo(paths) {
		for _, name := range names {
			lines = append(lines, "/"+escape.Replace(name)+"\n")
		}
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, ""))
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
