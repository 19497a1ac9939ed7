package gitconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/git/hostgit"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/version"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// The host's values become the sandbox's system config, so that `git config
// --global` inside has a file of its own and outranks them.
const (
	systemFile = "/etc/gitconfig"
	partsDir   = "/etc/gitconfig.d/"
	ignoreKey  = "core.excludesfile"
	// IgnoreFile holds the user's ignore rules. It is always among the files.
	IgnoreFile = partsDir + ignoreKey
	// NetworkFile is included last, if there is one.
	NetworkFile = partsDir + "network"
)

const signingNotice = "commits made in the sandbox are not signed, because your signing key stays on the host; " +
	"to sign them afterwards, run `git rebase --force-rebase --gpg-sign <base>` on the host"

// fixed follows the host's values.
var fixed = []Entry{
	{Key: "safe.directory", Value: "*"},
	{Key: "filter.lfs.clean", Value: "git-lfs clean -- %f"},
	{Key: "filter.lfs.smudge", Value: "git-lfs smudge -- %f"},
	{Key: "filter.lfs.process", Value: "git-lfs filter-process"},
	{Key: "filter.lfs.required", Value: "true"},
	// Upkeep is the host's job: the sandbox cannot see other checkouts, and may end at any moment.
	{Key: "gc.auto", Value: "0"},
	{Key: "gc.worktreepruneexpire", Value: "never"},
	{Key: "gc.reflogexpire", Value: "never"},
	{Key: "gc.reflogexpireunreachable", Value: "never"},
	{Key: "maintenance.auto", Value: "false"},
	{Key: "include.path", Value: NetworkFile},
}

// User is the user's git config for one project.
type User struct {
	// Files are for the guest to write at boot.
	Files []wire.File
	// Notices holds what the user has not been told yet.
	Notices []string `json:"-"`
	Links
}

// ReadUser turns the host's system and global values, as they apply in root,
// into the sandbox's. While their files are unchanged it runs no process.
func ReadUser(ctx context.Context, dir state.ProjectDir, root string) (User, error) {
	cache, key := dir.Path("git", "user.json"), cacheKey()
	if user, ok := statcache.Load[User](cache, key); ok {
		return user, nil
	}
	sources := statcache.Sources{}
	sources.Add(systemFile, resolve("~/.gitconfig", ""), userFile("config"), os.Getenv("GIT_CONFIG_GLOBAL"), os.Getenv("GIT_CONFIG_SYSTEM"))
	if repo, ok := hostgit.Find(root); ok {
		sources.Add(filepath.Join(repo.Common, "config"))
	} else {
		sources.Add(filepath.Join(root, ".git"))
	}
	settings, err := list(ctx, root, sources)
	if errors.Is(err, hostgit.ErrNoGit) {
		return generate(nil, root, sources), nil
	} else if err != nil {
		user := generate(nil, root, sources)
		user.Notices = []string{fmt.Sprintf("git in the sandbox lacks your settings until git can read them on the host: %v", err)}
		return user, nil
	}
	user := generate(settings, root, sources)
	if err := statcache.Store(cache, key, sources, user); err != nil {
		return User{}, err
	}
	if slices.ContainsFunc(settings, func(s setting) bool { return s.turnsOnSigning() }) && firstTime(dir.Path("git", "told-signing")) {
		user.Notices = append(user.Notices, signingNotice)
	}
	if repo, found := hostgit.Find(root); found && repo.Top != root && firstTime(dir.Path("git", "told-subfolder")) {
		user.Notices = append(user.Notices, fmt.Sprintf("git does not work in the sandbox, because the repository begins above the project; "+
			"to share it, run `agentbox init` in %s", repo.Top))
	}
	return user, nil
}

func generate(settings []setting, root string, sources statcache.Sources) User {
	var user User
	var entries []Entry
	copied := map[string]string{ignoreKey: userFile("ignore"), "core.attributesfile": userFile("attributes"), "commit.template": ""}
	for _, s := range settings {
		if !s.ofUser() {
			continue
		}
		user.add(s)
		if _, isFile := copied[s.Key]; isFile {
			copied[s.Key] = resolve(s.Value, root)
		} else if entry, ok := s.forSandbox(); ok {
			entries = append(entries, entry)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(copied)) {
		path := copied[key]
		sources.Add(path)
		data, err := readUserFile(root, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			user.Notices = append(user.Notices, fmt.Sprintf("git in the sandbox lacks your %s: %v", key, err))
		}
		if err == nil || key == ignoreKey {
			user.Files = append(user.Files, wire.File{Path: partsDir + key, Data: data})
			entries = append(entries, Entry{Key: key, Value: partsDir + key})
		}
	}
	user.Files = append(user.Files, wire.File{Path: systemFile, Data: Render(append(entries, fixed...))})
	return user
}

// readUserFile reads a file that the user's config names. In the project, a sandbox may have made it a link.
func readUserFile(root, path string) ([]byte, error) {
	if !hostpath.Contains(root, path) {
		return textfile.ReadFile(path)
	}
	file, err := nofollow.Folder(root).Read(path, textfile.MaxSize)
	return textfile.Decode(file.Data), err
}

// cacheKey holds what decides which files git reads.
func cacheKey() string {
	key := []string{version.Release()}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		key = append(key, os.Getenv(name))
	}
	return strings.Join(key, "\n")
}

func firstTime(marker string) bool {
	return os.Mkdir(marker, 0o700) == nil
}
