package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/agentbox-cli/agentbox/internal/state"
)

// Facts are what a sandbox's spec depends on.
type Facts struct {
	// Arch is the engine's CPU, as Go names it.
	Arch string
	// Rootless engines map the container's root to the caller.
	Rootless bool
	// Memory is what the engine's machine has, in bytes.
	Memory int64
	// LimitsMemory and LimitsProcesses tell which limits the engine can enforce.
	LimitsMemory, LimitsProcesses bool
	SELinux                       bool
}

type savedFacts struct {
	Stamp int64
	Facts Facts
}

// Facts asks the engine once for each time that it was started, since an answer takes it tens of milliseconds.
func (e *Engine) Facts(ctx context.Context, st state.Dir) (Facts, error) {
	host := e.api.DaemonHost()
	socket, err := os.Stat(strings.TrimPrefix(host, "unix://"))
	if err != nil {
		return e.askFacts(ctx)
	}
	path := st.Cache("engines", fmt.Sprintf("%x.json", sha256.Sum256([]byte(host))))
	var saved savedFacts
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &saved) == nil && saved.Stamp == socket.ModTime().UnixNano() {
		return saved.Facts, nil
	}
	facts, err := e.askFacts(ctx)
	if err != nil {
		return Facts{}, err
	}
	// A cache that cannot be written only costs time.
	if data, err := json.Marshal(savedFacts{socket.ModTime().UnixNano(), facts}); err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, data, 0o600)
	}
	return facts, nil
}

func (e *Engine) askFacts(ctx context.Context) (Facts, error) {
	info, err := e.api.Info(ctx)
	if err != nil {
		return Facts{}, fmt.Errorf("the Docker engine did not describe itself: %w", err)
	}
	arch := map[string]string{"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[info.Architecture]
	if arch == "" || info.OSType != "linux" {
		return Facts{}, fmt.Errorf("the Docker engine runs %s on %s; sandboxes need Linux on amd64 or arm64", info.OSType, info.Architecture)
	}
	return Facts{
		Arch:            arch,
		Rootless:        slices.Contains(info.SecurityOptions, "name=rootless"),
		SELinux:         slices.Contains(info.SecurityOptions, "name=selinux"),
		Memory:          info.MemTotal,
		LimitsMemory:    info.MemoryLimit,
		LimitsProcesses: info.PidsLimit,
	}, nil
}
