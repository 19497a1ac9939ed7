package inquire

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/guestbin"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// surroundings runs the guest's own binary as a command, so that it sees what any command would.
// Another maker's sandbox has no guest, but it has a shell.
func surroundings(ctx context.Context, box provider.Processes) (self wire.Surroundings, err error) {
	result, err := operate.Run(ctx, box, wire.Exec{Argv: []string{wire.GuestPath, wire.SurroundingsMode}, Timeout: operate.DefaultExecTimeout}, nil)
	if err == nil && json.Unmarshal(result.Stdout, &self) == nil {
		return self, nil
	}
	const script = `echo "$(uname -m)"; echo "$(nproc)"; echo "$(df -Pk . | tail -n 1)"; env -0`
	result, shellErr := operate.Run(ctx, box, wire.Exec{Argv: []string{"/bin/sh", "-c", script}, Timeout: operate.DefaultExecTimeout}, nil)
	lines := strings.SplitN(string(result.Stdout), "\n", 4)
	if shellErr != nil || result.Exit.Status != 0 || len(lines) < 4 {
		return self, cmp.Or(shellErr, fmt.Errorf("the sandbox did not describe itself (status %d); give its image a shell and coreutils", result.Exit.Status))
	}
	self.Arch = cmp.Or(guestbin.Arch(lines[0]), lines[0])
	self.CPUs = int(number(lines[1]))
	_, _ = fmt.Sscan(lines[2], new(string), &self.DiskTotal, &self.DiskUsed) // no df, no figures
	self.DiskTotal, self.DiskUsed = self.DiskTotal<<10, self.DiskUsed<<10
	self.Env = strings.FieldsFunc(lines[3], func(r rune) bool { return r == 0 })
	return self, nil
}
