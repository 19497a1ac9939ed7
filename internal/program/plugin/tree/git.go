package tree

import (
	"context"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
)

// FromCommit reads a folder of a commit from its blobs. With no checkout, no filter or attribute changes them.
func FromCommit(ctx context.Context, repo string, commit hostgit.ObjectID, subdir string) (Tree, error) {
	top := string(commit) + ":" + subdir
	if kind, _ := hostgit.Run(ctx, repo, "cat-file", "-t", top); string(kind) != "tree\n" {
		return nil, Refusal{subdir, "is not a folder in that commit"}
	}
	listing, err := hostgit.Run(ctx, repo, "ls-tree", "-r", "-l", "-z", top)
	if err != nil {
		return nil, err
	}
	blobs, err := admitListing(hostgit.Fields(listing))
	if err != nil {
		return nil, err
	}
	objects, err := hostgit.OpenObjects(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer objects.Close()
	tree := Tree{}
	for file, blob := range blobs {
		content, sound := objects.Read("blob", blob.id)
		if !sound {
			return nil, Refusal{file, "is missing or damaged in the repository"}
		}
		tree[file] = File{Executable: blob.executable, Content: content}
	}
	return tree, nil
}

type blob struct {
	id         hostgit.ObjectID
	executable bool
}

func admitListing(lines []string) (map[string]blob, error) {
	var rules rules
	blobs := map[string]blob{}
	for _, line := range lines {
		about, file, _ := strings.Cut(line, "\t")
		if isLeftOut(file) {
			continue
		}
		var mode, kind, id string
		var size int64
		_, err := fmt.Sscan(about, &mode, &kind, &id, &size)
		switch {
		case mode == "120000":
			return nil, Refusal{file, isLink}
		case kind == "commit":
			return nil, Refusal{file, "is a submodule"}
		case err != nil:
			return nil, Refusal{file, isSpecial}
		}
		if err := rules.admit(file, size); err != nil {
			return nil, err
		}
		blobs[file] = blob{hostgit.ObjectID(id), mode == "100755"}
	}
	return blobs, nil
}
