package checkpoint

import (
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
)

// zone is the kind of folder that a scan is in. Of a git folder it takes the
// history, the refs and the index. It takes no hooks, and nothing of a
// rebase that could hold a command.
type zone byte

const (
	outOfScope zone = iota
	inFiles
	inGitDir
	inRefs
	inObjects
	inLooseObjects
	inPacks
	inInfo
	inLogs
	inRebase
	inWorktrees
	// inModules holds the git folders of submodules, whose names may have slashes.
	inModules
)

// GitName is the entry that makes a folder a checkout.
const GitName = ".git"

// InGitFolder reports whether a path is a checkout's .git, or lies in one.
func InGitFolder(name string) bool { return strings.Contains("/"+name+"/", "/"+GitName+"/") }

// StateFiles are the files of a git folder that say what its checkout is in the middle of.
var StateFiles = []string{"HEAD", "index", "MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"}

// of returns the zone of a name in z.
func (z zone) of(name string) zone {
	only := func(wanted bool) zone {
		if wanted {
			return z
		}
		return outOfScope
	}
	switch z {
	case inFiles:
		if name == GitName {
			return inGitDir
		}
		// Where case is ignored, git takes .GIT for its own.
		return only(len(name) != len(GitName) || !strings.EqualFold(name, GitName))
	case inGitDir:
		return inGitDirOf(name)
	case inRefs:
		return only(!strings.HasSuffix(name, ".lock"))
	case inObjects:
		switch {
		case name == "pack":
			return inPacks
		case name == "info":
			return inInfo
		case len(name) == 2 && isHex(name):
			return inLooseObjects
		}
	case inLooseObjects:
		return only(isHex(name))
	case inPacks:
		base, extension, _ := strings.Cut(name, ".")
		return only(base != "" && !strings.HasPrefix(base, "tmp_") && (extension == "pack" || extension == "idx" || extension == "promisor"))
	case inInfo:
		return only(name == "exclude" || name == "sparse-checkout" || name == "alternates")
	case inLogs:
		return only(name == "refs" || name == "stash")
	case inRebase:
		return only(name == "head-name")
	case inWorktrees:
		return inGitDir
	case inModules:
		return inModules
	}
	return outOfScope
}

func inGitDirOf(name string) zone {
	switch name {
	case "objects":
		return inObjects
	case "refs", "reftable":
		return inRefs
	case "info":
		return inInfo
	case "logs":
		return inLogs
	case "rebase-merge", "rebase-apply":
		return inRebase
	case "worktrees":
		return inWorktrees
	case "modules":
		return inModules
	case "config", "packed-refs", "shallow", "commondir", "gitdir", "BISECT_START":
		return inInfo
	}
	if slices.Contains(StateFiles, name) || strings.HasPrefix(name, "sharedindex.") {
		return inInfo
	}
	return outOfScope
}

func isHex(text string) bool { return ascii.Only(text, ascii.Hex) }
