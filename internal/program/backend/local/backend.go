// Package local is the provider for every back end that can run the guest in a
// container. Each sandbox has a supervisor on this machine, which holds the
// channel to the guest and decides its outbound connections.
package local

import (
	"context"
	"net"
	"time"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Backend keeps containers, by the id of their sandbox.
type Backend interface {
	// Endpoint tells this engine or cluster from others of its kind.
	Endpoint() string
	// Create makes a container whose guest runs in wire.LastingMode, for long enough to be booted and given its deadline.
	Create(ctx context.Context, id string, request provider.CreateRequest) (Setup, error)
	Start(ctx context.Context, id string) error
	// Attach is the first channel to the guest. It is called while Start runs.
	Attach(ctx context.Context, id string) (net.Conn, error)
	// Bridge is another channel to a running guest, through wire.BridgeMode.
	Bridge(ctx context.Context, id string) (net.Conn, error)
	// Status is Running, Paused or Stopped.
	Status(ctx context.Context, id string) (provider.Status, error)
	Pause(ctx context.Context, id string) error
	Resume(ctx context.Context, id string) error
	// Remove succeeds for a container that is gone already.
	Remove(ctx context.Context, id string) error
	Close() error
}

// Timekeeper is a Backend that ends a container by itself, whatever becomes of the guest and of this machine.
type Timekeeper interface {
	// EndAfter replaces the container's deadline with one no sooner than that long from now.
	EndAfter(ctx context.Context, id string, left time.Duration) error
}

// BootAllowance keeps a short timeout from ending a guest before its supervisor has set the exact one.
const BootAllowance = time.Minute

// Connector reaches a back end.
type Connector func(context.Context) (Backend, error)

// Setup is what a new container needs besides the request.
type Setup struct {
	Policy Policy
	// Env goes before the request's.
	Env     []string
	Files   []wire.File
	WorkDir string
	// Capabilities is the mask of those that the container has.
	Capabilities uint64
	MemoryMB     int64
	CPUs         float64
	// Unplug is for a container that has a network interface.
	Unplug bool
	// Survey, unless nil, asks the started sandbox for more of Policy.Registries.
	Survey func(ctx context.Context, box provider.Sandbox) []string
	// Launch, unless nil, runs in the started sandbox before anybody gets it.
	Launch func(ctx context.Context, box provider.Sandbox, lifetime time.Duration) error
}

// Policy is what a sandbox may reach and trusts.
type Policy struct {
	Network settings.Network
	// Registries are hosts or URLs.
	Registries []string
	// Authorities are the host's certificate authorities that the image lacks, as PEM.
	Authorities []byte
}

// patience bounds the calls to a guest, which may never answer, and to a back end.
const patience = 30 * time.Second

// startPatience bounds a start, which waits in line when an engine has dozens to do.
const startPatience = 5 * time.Minute
