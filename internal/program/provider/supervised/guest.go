package supervised

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// guest is sandbox.Guest with the seam's errors.
type guest struct {
	id    string
	calls sandbox.Guest
	// hasEnded, if set, tells why a connection was lost.
	hasEnded func() bool
}

func (g guest) ID() string { return g.id }

func (g guest) Done() <-chan struct{} { return g.calls.Done() }

// explain gives a code to the failures that are the sandbox's, not the call's.
func (g guest) explain(err error) error {
	switch {
	case errors.Is(err, wire.ErrPaused):
		return provider.PausedSandbox(g.id)
	case errors.Is(err, wire.ErrEnded), wire.IsLost(err) && g.hasEnded != nil && g.hasEnded():
		ended := provider.NoSandbox(g.id)
		ended.Cause = wire.ErrEnded
		return ended
	case wire.IsLost(err):
		return &provider.Error{
			Code: provider.CodeConnection, Message: fmt.Sprintf("the connection to sandbox %s ended", g.id),
			Suggestion: "it may have timed out or been killed; `agentbox sandbox list` shows the live ones", Cause: err,
		}
	}
	return err
}

type process struct {
	provider.Process
	guest guest
}

func (p process) Wait(output provider.Output) (wire.Exit, error) {
	exit, err := p.Process.Wait(output)
	return exit, p.guest.explain(err)
}

func (g guest) started(p provider.Process, err error) (provider.Process, error) {
	if err != nil {
		return nil, g.explain(err)
	}
	return process{p, g}, nil
}

func (g guest) Start(ctx context.Context, request wire.Exec) (provider.Process, error) {
	return g.started(g.calls.Start(ctx, request))
}

func (g guest) Follow(ctx context.Context, request wire.Follow) (provider.Process, error) {
	return g.started(g.calls.Follow(ctx, request))
}

func (g guest) Processes(ctx context.Context) ([]wire.ProcessInfo, error) {
	list, err := g.calls.Processes(ctx)
	return list, g.explain(err)
}

func (g guest) Input(ctx context.Context, request wire.Input, data io.Reader) error {
	return g.explain(g.calls.Input(ctx, request, data))
}

func (g guest) Signal(ctx context.Context, pid int, sig syscall.Signal) error {
	return g.explain(g.calls.Signal(ctx, pid, sig))
}

func (g guest) Resize(ctx context.Context, pid int, size wire.Size) error {
	return g.explain(g.calls.Resize(ctx, pid, size))
}

func (g guest) Usage(ctx context.Context) (wire.Usage, error) {
	usage, err := g.calls.Usage(ctx)
	return usage, g.explain(err)
}

func (g guest) ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	content, err := g.calls.ReadFile(ctx, file)
	return content, g.explain(err)
}

func (g guest) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error) {
	entry, err := g.calls.WriteFile(ctx, file, content)
	return entry, g.explain(err)
}

func (g guest) Stat(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	entry, err := g.calls.Stat(ctx, file)
	return entry, g.explain(err)
}

func (g guest) List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error) {
	entries, err := g.calls.List(ctx, dir)
	return entries, g.explain(err)
}

func (g guest) MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error) {
	entry, err := g.calls.MakeDir(ctx, dir)
	return entry, g.explain(err)
}

func (g guest) Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	entry, err := g.calls.Move(ctx, file)
	return entry, g.explain(err)
}

func (g guest) Remove(ctx context.Context, file wire.FileRequest) error {
	return g.explain(g.calls.Remove(ctx, file))
}

func (g guest) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	archive, err := g.calls.Pack(ctx, dir)
	return archive, g.explain(err)
}

func (g guest) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	return g.explain(g.calls.Unpack(ctx, dir, archive))
}

func (g guest) Watch(ctx context.Context, dir wire.FileRequest) (func() (wire.FileEvent, error), error) {
	next, err := g.calls.Watch(ctx, dir)
	return next, g.explain(err)
}
