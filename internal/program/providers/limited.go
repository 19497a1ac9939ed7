package providers

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// limited is a sandbox of an Opened provider. It says which feature each call needs.
type limited struct {
	of  *Opened
	box provider.Sandbox
}

func (l limited) Require(anyOf ...provider.Feature) error { return l.of.Require(anyOf...) }

func (l limited) ID() string            { return l.box.ID() }
func (l limited) Done() <-chan struct{} { return l.box.Done() }
func (l limited) Close() error          { return l.of.secrets.BlankError(l.box.Close()) }

func (l limited) Record(ctx context.Context) (provider.Record, error) {
	record, err := ask(l.of, func() (provider.Record, error) { return l.box.Record(ctx) }, provider.FeatureLifecycle)
	record.Provider = l.of.ID
	return record, err
}

func (l limited) Kill(ctx context.Context) error {
	return l.of.tell(func() error { return l.box.Kill(ctx) }, provider.FeatureLifecycle)
}

func (l limited) SetTimeout(ctx context.Context, timeout time.Duration) error {
	if err := provider.CheckTimeout(timeout); err != nil {
		return err
	}
	return l.of.tell(func() error { return l.box.SetTimeout(ctx, timeout) }, provider.FeatureTimeout)
}

func (l limited) Pause(ctx context.Context) error {
	return l.of.tell(func() error { return l.box.Pause(ctx) }, provider.FeaturePause)
}

func (l limited) Resume(ctx context.Context) error {
	return l.of.tell(func() error { return l.box.Resume(ctx) }, provider.FeaturePause)
}

func (l limited) PortURL(ctx context.Context, port uint16) (string, error) {
	return ask(l.of, func() (string, error) { return l.box.PortURL(ctx, port) }, provider.FeaturePortURL)
}

func (l limited) Start(ctx context.Context, request wire.Exec) (provider.Process, error) {
	needs := []provider.Feature{provider.FeatureExec, provider.FeatureStream}
	if request.Terminal != nil && len(request.Argv) == 0 {
		needs = []provider.Feature{provider.FeatureTerminal}
	} else if request.Keep {
		needs = []provider.Feature{provider.FeatureStream}
	}
	return l.blanked(ask(l.of, func() (provider.Process, error) { return l.box.Start(ctx, request) }, needs...))
}

func (l limited) Follow(ctx context.Context, request wire.Follow) (provider.Process, error) {
	return l.blanked(ask(l.of, func() (provider.Process, error) { return l.box.Follow(ctx, request) }, provider.FeatureProcesses))
}

func (l limited) Processes(ctx context.Context) ([]wire.ProcessInfo, error) {
	return ask(l.of, func() ([]wire.ProcessInfo, error) { return l.box.Processes(ctx) }, provider.FeatureProcesses)
}

// Input, Signal and Resize are offered to every command, so the back end says which of them it cannot do.
func (l limited) Input(ctx context.Context, request wire.Input, data io.Reader) error {
	return l.of.secrets.BlankError(l.box.Input(ctx, request, data))
}

func (l limited) Signal(ctx context.Context, pid int, sig syscall.Signal) error {
	return l.of.secrets.BlankError(l.box.Signal(ctx, pid, sig))
}

func (l limited) Resize(ctx context.Context, pid int, size wire.Size) error {
	return l.of.secrets.BlankError(l.box.Resize(ctx, pid, size))
}

func (l limited) Usage(ctx context.Context) (wire.Usage, error) {
	return ask(l.of, func() (wire.Usage, error) { return l.box.Usage(ctx) }, provider.FeatureLifecycle)
}

func (l limited) ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	return ask(l.of, func() (io.ReadCloser, error) { return l.blankedBody(l.box.ReadFile(ctx, file)) }, provider.FeatureFiles)
}

func (l limited) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error) {
	return ask(l.of, func() (wire.Entry, error) { return l.box.WriteFile(ctx, file, content) }, provider.FeatureFiles)
}

func (l limited) Stat(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	return ask(l.of, func() (wire.Entry, error) { return l.box.Stat(ctx, file) }, provider.FeatureFiles)
}

func (l limited) List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error) {
	return ask(l.of, func() ([]wire.Entry, error) { return l.box.List(ctx, dir) }, provider.FeatureFiles)
}

func (l limited) MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error) {
	return ask(l.of, func() (wire.Entry, error) { return l.box.MakeDir(ctx, dir) }, provider.FeatureFiles)
}

func (l limited) Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	return ask(l.of, func() (wire.Entry, error) { return l.box.Move(ctx, file) }, provider.FeatureFiles)
}

func (l limited) Remove(ctx context.Context, file wire.FileRequest) error {
	return l.of.tell(func() error { return l.box.Remove(ctx, file) }, provider.FeatureFiles)
}

// Pack and Unpack need only single-file calls (see package basic).
func (l limited) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	return ask(l.of, func() (io.ReadCloser, error) { return l.blankedBody(l.box.Pack(ctx, dir)) }, provider.FeatureFiles)
}

func (l limited) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	return l.of.tell(func() error { return l.box.Unpack(ctx, dir, archive) }, provider.FeatureFiles)
}

func (l limited) Watch(ctx context.Context, dir wire.FileRequest) (func() (wire.FileEvent, error), error) {
	next, err := ask(l.of, func() (func() (wire.FileEvent, error), error) { return l.box.Watch(ctx, dir) }, provider.FeatureWatch)
	if err != nil {
		return nil, err
	}
	return func() (wire.FileEvent, error) { return ask(l.of, next, provider.FeatureWatch) }, nil
}

// A process and a body can still fail after their call has returned.

type blankedProcess struct {
	provider.Process
	secrets provider.Secrets
}

func (l limited) blanked(process provider.Process, err error) (provider.Process, error) {
	if err != nil {
		return nil, err
	}
	return blankedProcess{process, l.of.secrets}, nil
}

func (p blankedProcess) Wait(output provider.Output) (wire.Exit, error) {
	exit, err := p.Process.Wait(output)
	return exit, p.secrets.BlankError(err)
}

type blankedBody struct {
	io.ReadCloser
	secrets provider.Secrets
}

func (l limited) blankedBody(body io.ReadCloser, err error) (io.ReadCloser, error) {
	if err != nil {
		return nil, err
	}
	return blankedBody{body, l.of.secrets}, nil
}

func (b blankedBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	return n, b.secrets.BlankError(err)
}
