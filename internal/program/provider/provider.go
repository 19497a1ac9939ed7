// Package provider is the seam between the commands for programs above it, and the back end below it.
package provider

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Provider makes and finds sandboxes on one back end. It is safe for concurrent use, like all that it returns.
type Provider interface {
	// Features lists what it can do.
	Features() []Feature
	// Create takes a request that has been Checked.
	Create(ctx context.Context, request CreateRequest) (Sandbox, error)
	// Connect fails with CodeNoSandbox for an id that is unknown or has ended. It does not resume.
	Connect(ctx context.Context, id string) (Sandbox, error)
	List(ctx context.Context) ([]Record, error)
	// Close releases connections. The sandboxes go on.
	Close() error
}

// Sandbox is a connection to one sandbox. Whatever it returns is untrusted.
type Sandbox interface {
	Lifecycle
	Processes
	Files
	// PortURL is where a server in the sandbox can be reached.
	PortURL(ctx context.Context, port uint16) (string, error)
}

// Require refuses a feature that is built on a sandbox's calls, such as FeatureCode, unless its provider declares it.
func Require(box Sandbox, feature Feature) error {
	if limited, is := box.(interface{ Require(...Feature) error }); is {
		return limited.Require(feature)
	}
	return nil
}

// Lifecycle is a sandbox as a whole.
type Lifecycle interface {
	ID() string
	Record(ctx context.Context) (Record, error)
	// SetTimeout makes the sandbox end that long from now.
	SetTimeout(ctx context.Context, timeout time.Duration) error
	Pause(ctx context.Context) error
	Resume(ctx context.Context) error
	// Kill succeeds for a sandbox that has ended already.
	Kill(ctx context.Context) error
	// Done is closed when the connection has ended, as it does with the sandbox.
	Done() <-chan struct{}
	// Close releases the connection. The sandbox and its kept processes go on.
	Close() error
}

// Processes runs commands. A process that is gone is wire.ErrNoProcess.
type Processes interface {
	Start(ctx context.Context, request wire.Exec) (Process, error)
	Follow(ctx context.Context, request wire.Follow) (Process, error)
	Processes(ctx context.Context) ([]wire.ProcessInfo, error)
	Input(ctx context.Context, request wire.Input, data io.Reader) error
	Signal(ctx context.Context, pid int, sig syscall.Signal) error
	Resize(ctx context.Context, pid int, size wire.Size) error
	Usage(ctx context.Context) (wire.Usage, error)
}

// Process is the output of a started process.
type Process = sandbox.Process

// Output is where a process's output goes.
type Output = sandbox.Output

// Files works with files, as sandbox.Guest describes. Failures match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission.
type Files interface {
	ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error)
	WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error)
	Stat(ctx context.Context, file wire.FileRequest) (wire.Entry, error)
	List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error)
	MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error)
	Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error)
	Remove(ctx context.Context, file wire.FileRequest) error
	Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error)
	Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error
	Watch(ctx context.Context, dir wire.FileRequest) (next func() (wire.FileEvent, error), err error)
}

// The defaults and limits of a CreateRequest.
const (
	DefaultTemplate = "base"
	DefaultTimeout  = 5 * time.Minute
	MaxTimeout      = 24 * time.Hour
)

// CreateRequest asks for a sandbox. Zero values mean the defaults.
type CreateRequest struct {
	// Template is DefaultTemplate, or the name of a built template or of an image.
	Template string
	Timeout  time.Duration
	Env      map[string]string
	Metadata map[string]string
	CPUs     float64
	MemoryMB int64
	// Offline allows no outbound connection at all.
	Offline bool
}

// Status is where a sandbox is in its life.
type Status string

// The statuses.
const (
	Creating Status = "creating"
	Running  Status = "running"
	Paused   Status = "paused"
	Stopped  Status = "stopped"
	Failed   Status = "error"
)

// Record describes a sandbox.
type Record struct {
	ID string `json:"sandbox_id"`
	// Provider is filled in above the back end.
	Provider string            `json:"provider"`
	Template string            `json:"template"`
	Status   Status            `json:"status"`
	Metadata map[string]string `json:"metadata"`
	Started  time.Time         `json:"started_at"`
	// Ends is zero for a sandbox with no timeout.
	Ends     time.Time `json:"end_at,omitzero"`
	CPUs     float64   `json:"cpu_count,omitempty"`
	MemoryMB int64     `json:"memory_mb,omitempty"`
}
