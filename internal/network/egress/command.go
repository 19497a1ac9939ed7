package egress

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
	"github.com/agentbox-cli/agentbox/internal/lib/hostcmd"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

const (
	// commandTimeout leaves time to unlock a password manager.
	commandTimeout = time.Minute
	valueLife      = 5 * time.Minute
	// failureLife keeps a sandbox from running the command in a loop.
	failureLife    = 5 * time.Second
	maxValueLength = 16 << 10
)

// secretCommand gets a value from a command in the user's config.yml. It runs
// when a request needs the value, so it adds nothing to a session's start.
type secretCommand struct {
	variable, script string
	projectRoot      string
	environ          []string

	mu      sync.Mutex
	value   string
	err     error
	expires time.Time
}

func (c *secretCommand) get(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Round drops the monotonic clock, which stands still while a laptop sleeps.
	if time.Now().Round(0).Before(c.expires) {
		return c.value, c.err
	}
	life := valueLife
	if c.value, c.err = c.run(context.WithoutCancel(ctx)); c.err != nil {
		life, c.err = failureLife, fmt.Errorf("the command for %s in config.yml failed: %w", c.variable, c.err)
	}
	c.expires = time.Now().Add(life)
	return c.value, c.err
}

func (c *secretCommand) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// One byte more than a value may have shows that it is too long.
	stdout, stderr := capped.Head{Limit: maxValueLength + 1}, capped.Head{Limit: maxValueLength}
	command := hostcmd.Shell(ctx, c.projectRoot, c.environ, c.script)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); ctx.Err() != nil {
		return "", fmt.Errorf("it did not finish in %s", commandTimeout)
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		complaint, _, _ := strings.Cut(strings.TrimSpace(string(stderr.Data)), "\n")
		return "", fmt.Errorf("%w: %s", err, ui.OneLine(complaint))
	}
	return cleanValue(string(stdout.Data))
}

// cleanValue drops the line end that a file or a command leaves on a value.
func cleanValue(value string) (string, error) {
	switch trimmed := strings.TrimSpace(value); {
	case trimmed == "":
		return "", errors.New("its value is empty")
	case len(value) > maxValueLength:
		return "", fmt.Errorf("its value is longer than %d KiB", maxValueLength>>10)
	case !httpguts.ValidHeaderFieldValue(trimmed):
		return "", errors.New("its value has several lines or control characters, and cannot go in an HTTP header")
	default:
		return trimmed, nil
	}
}
