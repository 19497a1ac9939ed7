package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// Git LFS itself runs programs and dials servers that the repository names, so its two formats are read here.
const (
	largeFiles     = ":(attr:filter=lfs)"
	maxPointerSize = 1024
)

// digestIn returns the SHA-256 that an LFS pointer names.
func digestIn(pointer []byte) (string, bool) {
	_, rest, _ := strings.Cut(string(pointer), "\noid sha256:")
	digest, _, _ := strings.Cut(rest, "\n")
	raw, err := hex.DecodeString(digest)
	return digest, err == nil && len(raw) == sha256.Size && len(pointer) < maxPointerSize && strings.HasPrefix(string(pointer), "version ")
}

// fillInLargeFiles replaces the pointers of a new checkout with content from the repository's store.
func (w Worktree) fillInLargeFiles(ctx context.Context) (missing int, err error) {
	entries, err := hostgit.Run(ctx, w.Repo.Top, "ls-files", "-z", "--stage", "--", largeFiles)
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	checkout, err := os.OpenRoot(w.Repo.Top)
	if err != nil {
		return 0, err
	}
	defer checkout.Close()
	store, err := os.OpenRoot(w.Repo.Common)
	if err != nil {
		return 0, err
	}
	defer store.Close()
	var filled []byte
	for _, entry := range hostgit.Fields(entries) {
		_, name, _ := strings.Cut(entry, "\t")
		pointer, _ := nofollow.Folder(w.Repo.Top).Read(path.Join(w.Repo.Top, name), maxPointerSize)
		digest, ok := digestIn(pointer.Data)
		if !ok || pointer.IsLink() {
			continue
		}
		switch err := copyFile(checkout, name, store, path.Join("lfs", "objects", digest[:2], digest[2:4], digest)); {
		case errors.Is(err, fs.ErrNotExist):
			missing++
		case err != nil || ctx.Err() != nil:
			return missing, errors.Join(err, ctx.Err())
		default:
			filled = append(filled, entry+"\x00"...)
		}
	}
	// This drops the pointers' sizes from the index, by which git would take the files for changed.
	_, err = w.Repo.Unfiltered(ctx, filled, "update-index", "-z", "--index-info")
	return missing, err
}

func copyFile(to *os.Root, name string, from *os.Root, source string) error {
	content, err := nofollow.OpenRegular(from, source, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := nofollow.OpenRegular(to, name, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// holdsLargeFile reports whether a file has the content that its pointer in the index names.
func (w Worktree) holdsLargeFile(objects *hostgit.Objects, blob hostgit.ObjectID, name string) bool {
	pointer, _ := objects.Read("blob", blob)
	digest, ok := digestIn(pointer)
	if !ok {
		return false
	}
	checkout, err := os.OpenRoot(w.Repo.Top)
	if err != nil {
		return false
	}
	defer checkout.Close()
	file, err := nofollow.OpenRegular(checkout, name, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == digest
}
