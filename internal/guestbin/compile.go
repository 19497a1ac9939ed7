//go:build !prebuiltguest

package guestbin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/agentbox-cli/agentbox"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// obtain compiles the guest, for a program that `go install` built.
func obtain(ctx context.Context, arch string, streams ui.Streams) ([]byte, error) {
	streams.Notice("compiling the sandbox's guest program; this happens once per version")
	dir, err := os.MkdirTemp("", "agentbox-guest-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, agentbox.GuestSource); err != nil {
		return nil, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-mod=readonly", "-ldflags=-s -w", "-o", "guest", "./cmd/agentbox-guest")
	build.Dir = dir
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch, "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%sthis agentbox was built by `go install`, so it needs Go on PATH once; `make install` builds one that does not", err, output)
	}
	return os.ReadFile(filepath.Join(dir, "guest"))
}
