package operate

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/agentbox-cli/agentbox/internal/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// StartUp runs a template's start script in the background, and its ready script until that succeeds. Either may be empty.
func StartUp(ctx context.Context, box provider.Processes, start, ready string, patience time.Duration) (err error) {
	pid := 0
	if start != "" {
		if pid, err = Background(ctx, box, wire.Exec{Argv: Shell(start), Tag: "start"}); err != nil {
			return fmt.Errorf("the start command: %w", err)
		}
	}
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ready != ""; pause = min(2*pause, 500*time.Millisecond) {
		request := wire.Exec{Argv: Shell(ready), Timeout: max(time.Until(deadline), time.Second)}
		result, err := Run(ctx, box, request, RunOptions{MaxOutput: maxQuoted})
		if err != nil || result.Exit.Status == 0 {
			return err
		}
		if err := failedStart(ctx, box, pid); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the ready command still fails after %v, with status %d and %q; check it and the start command",
				patience, result.Exit.Status, bytes.TrimSpace(result.Stderr))
		}
		time.Sleep(pause)
	}
	return nil
}

// maxQuoted is how much of a command's output goes into an error.
const maxQuoted = 1000

// failedStart spares the wait for a server that has given up.
func failedStart(ctx context.Context, box provider.Processes, pid int) error {
	processes, err := box.Processes(ctx)
	for _, info := range processes {
		if info.PID != pid || info.Exit == nil || info.Exit.Status == 0 {
			continue
		}
		said := &head{limit: maxQuoted}
		if process, err := box.Follow(ctx, wire.Follow{PID: pid, Replay: true}); err == nil {
			_, _ = process.Wait(provider.Output{Stdout: said, Stderr: said})
		}
		return fmt.Errorf("the start command failed with status %d and %q; fix it in the template", info.Exit.Status, bytes.TrimSpace(said.data))
	}
	return err
}
