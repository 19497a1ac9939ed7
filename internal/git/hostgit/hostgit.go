// Package hostgit is the one way that agentbox runs git on the host. A sandbox
// can write to the repository, so no call here runs a program that the
// repository names, and each is bounded in time and output.
package hostgit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
)

const (
	// A pipe in place of a file makes git wait for ever.
	timeLimit   = 20 * time.Second
	outputLimit = 256 << 20
)

// ErrNoGit means that the host has no git.
var ErrNoGit = errors.New("git is not installed on the host")

// plumbing lists the commands that apply no filter, diff driver or signature check unless asked to.
var plumbing = []string{"config", "ls-files", "ls-tree", "cat-file", "rev-list", "rev-parse", "for-each-ref", "check-ignore"}

// overrides outrank every config file.
var overrides = []string{"--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "core.commitGraph=false"}

// Run runs a plumbing command in dir and returns its output.
func Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return Pipe(ctx, dir, nil, args...)
}

// Pipe is Run with input.
func Pipe(ctx context.Context, dir string, input []byte, args ...string) ([]byte, error) {
	if !slices.Contains(plumbing, args[0]) {
		return nil, fmt.Errorf("git %s may run programs that the repository names", args[0])
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	return capture(command(ctx, dir, args...), args[0], input)
}

func capture(cmd *exec.Cmd, name string, input []byte) ([]byte, error) {
	stdout, stderr := capped.Whole{Limit: outputLimit}, capped.Whole{Limit: 64 << 10}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNoGit
	case err != nil:
		return stdout.Data, fmt.Errorf("git %s in %s: %s (%w)", name, cmd.Dir, bytes.TrimSpace(stderr.Data), err)
	}
	return stdout.Data, nil
}

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(overrides, args)...)
	cmd.Dir, cmd.Env = dir, environment()
	return cmd
}

// environment drops the variables that point git at another repository, as they do in a hook.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	return append(env,
		// A partial clone fetches a missing object, through a program that its config names.
		"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/dev/null/none", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}

// Fields splits the output of a command that was given -z.
func Fields(output []byte) []string {
	if len(output) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
}
