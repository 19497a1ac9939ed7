package hostgit

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// checkoutTimeLimit leaves room for writing or reading every file of a large repository.
const checkoutTimeLimit = 10 * time.Minute

// checkoutCommands run no program of the repository's but hooks and filters.
var checkoutCommands = []string{"worktree", "read-tree", "update-index", "update-ref", "status", "diff-index"}

// Unfiltered runs a command that reads or writes the checkout's files, with
// every filter turned off. The caller must keep it out of submodules, which have their own.
func (r Repo) Unfiltered(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	if !slices.Contains(checkoutCommands, args[0]) {
		return nil, fmt.Errorf("git %s may run programs that the repository names", args[0])
	}
	ctx, cancel := context.WithTimeout(ctx, checkoutTimeLimit)
	defer cancel()
	options := []string{"--git-dir", r.GitDir, "--work-tree", r.Top}
	keys, err := capture(command(ctx, r.Top, append(options, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)...), "config", nil)
	if exit := (&exec.ExitError{}); err != nil && (!errors.As(err, &exit) || exit.ExitCode() != 1) { // 1 means that there is none
		return nil, err
	}
	for _, key := range Fields(keys) {
		if strings.Contains(key, "=") {
			return nil, fmt.Errorf("git's setting %q cannot be turned off, because of the = in its name; rename the filter", key)
		}
		options = append(options, "-c", key+"=")
	}
	return capture(command(ctx, r.Top, append(options, args...)...), args[0], input)
}
