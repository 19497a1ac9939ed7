// Package basic has the parts that back ends share when they do not run agentbox's guest.
package basic

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Sandbox answers "unsupported" to the calls that a back end may lack. Embed it, and write the others.
type Sandbox struct{}

// SetTimeout implements provider.Lifecycle.
func (Sandbox) SetTimeout(context.Context, time.Duration) error {
	return provider.Unsupported(provider.FeatureTimeout)
}

// Pause implements provider.Lifecycle.
func (Sandbox) Pause(context.Context) error { return provider.Unsupported(provider.FeaturePause) }

// Resume implements provider.Lifecycle.
func (Sandbox) Resume(context.Context) error { return provider.Unsupported(provider.FeaturePause) }

// Follow implements provider.Processes.
func (Sandbox) Follow(context.Context, wire.Follow) (provider.Process, error) {
	return nil, provider.Unsupported("connecting to a running process")
}

// Processes implements provider.Processes.
func (Sandbox) Processes(context.Context) ([]wire.ProcessInfo, error) {
	return nil, provider.Unsupported(provider.FeatureProcesses)
}

// Input implements provider.Processes. It is offered to every command, so only input that exists is refused.
func (Sandbox) Input(_ context.Context, _ wire.Input, data io.Reader) error {
	if n, _ := io.CopyN(io.Discard, data, 1); n > 0 {
		return provider.NoStdin()
	}
	return nil
}

// Signal implements provider.Processes.
func (Sandbox) Signal(context.Context, int, syscall.Signal) error {
	return provider.Unsupported("sending a signal")
}

// Resize implements provider.Processes.
func (Sandbox) Resize(context.Context, int, wire.Size) error {
	return provider.Unsupported(provider.FeatureTerminal)
}

// Usage implements provider.Processes.
func (Sandbox) Usage(context.Context) (wire.Usage, error) {
	return wire.Usage{}, provider.Unsupported("measuring CPU and memory")
}

// Watch implements provider.Files.
func (Sandbox) Watch(context.Context, wire.FileRequest) (func() (wire.FileEvent, error), error) {
	return nil, provider.Unsupported(provider.FeatureWatch)
}

// PortURL implements provider.Sandbox.
func (Sandbox) PortURL(context.Context, uint16) (string, error) {
	return "", provider.Unsupported(provider.FeaturePortURL)
}
