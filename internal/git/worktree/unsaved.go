package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// Work is what a worktree holds that the main checkout does not.
type Work struct {
	// Files are uncommitted or untracked, or git cannot tell whether they are.
	Files []string
	// Ahead counts the commits that the main checkout's HEAD lacks.
	Ahead int
	// Loose counts the commits that no branch or tag holds.
	Loose int
}

// Unsaved says what removing the worktree would lose. It is empty if that is nothing.
func (work Work) Unsaved() string {
	var parts []string
	if len(work.Files) > 0 {
		parts = append(parts, "files that no commit holds ("+some(work.Files)+")")
	}
	if work.Loose > 0 {
		parts = append(parts, fmt.Sprintf("commits that are on no branch (%d)", work.Loose))
	}
	return strings.Join(parts, " and ")
}

// Survey compares the worktree with the repository.
func (w Worktree) Survey(ctx context.Context) (work Work, err error) {
	var asking errgroup.Group
	var changed, unknown []string
	if !w.Missing {
		asking.Go(func() (err error) { changed, err = w.changed(ctx); return err })
		asking.Go(func() (err error) { unknown, err = w.unwatched(ctx); return err })
	}
	if head := commitOf(ctx, w.Repo.GitDir, "HEAD"); head != "" {
		asking.Go(func() (err error) {
			work.Ahead, err = w.count(ctx, head, "--ignore-missing", "--not", "HEAD")
			return err
		})
		asking.Go(func() (err error) {
			work.Loose, err = w.count(ctx, head, "--not", "--branches", "--tags", "--remotes")
			return err
		})
	}
	err = asking.Wait()
	work.Files = slices.Compact(slices.Sorted(slices.Values(append(changed, unknown...))))
	return work, err
}

func (w Worktree) count(ctx context.Context, revisions ...string) (int, error) {
	output, err := hostgit.Run(ctx, w.Repo.Common, slices.Concat([]string{"rev-list", "--count"}, revisions, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(output)))
}

func (w Worktree) changed(ctx context.Context) (names []string, err error) {
	output, err := w.Repo.Unfiltered(ctx, nil, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil || len(output) == 0 {
		return nil, err
	}
	objects, err := hostgit.OpenObjects(ctx, w.Repo.Top)
	if err != nil {
		return nil, err
	}
	defer objects.Close()
	for _, entry := range hostgit.Fields(output) {
		if name, edited := readStatus(entry); name != "" && (edited == "" || !w.holdsLargeFile(objects, edited, name)) {
			names = append(names, name)
		}
	}
	return names, nil
}

// readStatus returns the path of an entry of `git status --porcelain=v2`, and its staged content if the file was only edited since.
func readStatus(entry string) (name string, edited hostgit.ObjectID) {
	// The path is the last field of an entry, whose first says how many there are.
	kind, _, _ := strings.Cut(entry, " ")
	count := map[string]int{"?": 2, "1": 9, "u": 11}[kind]
	fields := strings.SplitN(entry, " ", count)
	if count == 0 || len(fields) < count {
		return "", "" // a header
	}
	const state, indexBlob = 1, 7
	if kind == "1" && fields[state] == ".M" {
		edited = hostgit.ObjectID(fields[indexBlob])
	}
	return fields[count-1], edited
}

// unwatched lists what `git status` did not look into: files that it was told
// to skip, and submodules, whose repositories go with the worktree.
func (w Worktree) unwatched(ctx context.Context) (names []string, err error) {
	output, err := hostgit.Run(ctx, w.Repo.Top, "ls-files", "-z", "--stage", "-v")
	for _, entry := range hostgit.Fields(output) {
		facts, name, _ := strings.Cut(entry, "\t")
		path, present := filepath.Join(w.Repo.Top, name), false
		if tag := rune(facts[0]); strings.HasPrefix(facts[1:], " 160000") {
			present = hostpath.Exists(filepath.Join(path, ".git"))
		} else if tag == 'S' || unicode.IsLower(tag) {
			present = hostpath.Exists(path)
		}
		if present {
			names = append(names, name)
		}
	}
	return names, err
}
