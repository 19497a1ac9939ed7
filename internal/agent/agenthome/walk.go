package agenthome

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// isImported is false for what may hold credentials, and for what the agent makes for itself.
func isImported(name string) bool {
	switch name {
	case ".env.example":
		return true
	case ".git", ".system", ".DS_Store", ".envrc", ".netrc", ".npmrc", ".pypirc", ".git-credentials", ".ssh", ".aws",
		"id_rsa", "id_ecdsa", "id_ed25519", "auth.json", "credentials.json", ".credentials.json", "token.json", "secrets.json":
		return false
	}
	switch path.Ext(name) {
	case ".env", ".pem", ".key", ".p12":
		return false
	}
	return !strings.HasPrefix(name, ".env.")
}

// listed is a file, link or folder, with its path below the top of a walk.
type listed struct {
	fs.FileInfo
	path string
}

type listing []listed

// walk lists what is imported from top, level by level, until it has limit entries.
func walk(root *os.Root, top string, limit int) (listing, error) {
	info, err := root.Lstat(top)
	if err != nil {
		return nil, err
	}
	all := listing{{info, "."}}
	for i := 0; i < len(all) && len(all) < limit; i++ {
		if !all[i].IsDir() {
			continue
		}
		entries, err := list(root, path.Join(top, all[i].path))
		if err != nil && !nofollow.IsGone(err) {
			return nil, err
		}
		for _, entry := range entries {
			isLink := entry.Mode().Type() == fs.ModeSymlink
			if (entry.IsDir() || entry.Mode().IsRegular() || (isLink && i > 0)) && isImported(entry.Name()) {
				all = append(all, listed{entry, path.Join(all[i].path, entry.Name())})
			}
		}
	}
	return all, nil
}

func (l listing) sum() string {
	hash := sha256.New()
	for _, file := range l {
		_, _ = io.WriteString(hash, file.path+"\x00"+string(statcache.OfInfo(file))+"\x00")
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
