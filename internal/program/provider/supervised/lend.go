package supervised

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/sandbox"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// worthLending is about what the channel carries while a helper container starts.
const worthLending = 64 << 20

// WriteFile implements provider.Files. A large file that cannot be lent, as to a remote engine, goes the usual way.
func (s *Sandbox) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (entry wire.Entry, err error) {
	if loan, worthIt := loanOf(content); worthIt {
		if loan.Target = file; s.link.Call(ctx, wire.OpBorrow, loan, &entry) == nil {
			return entry, nil
		}
	}
	route, done := s.routeFor(ctx, file)
	defer done()
	return route.WriteFile(ctx, file, content)
}

// Unpack implements provider.Files.
func (s *Sandbox) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	route, done := s.routeFor(ctx, dir)
	defer done()
	return route.Unpack(ctx, dir, archive)
}

// ReadFile implements provider.Files.
func (s *Sandbox) ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	route, done := s.routeFor(ctx, file)
	content, err := route.ReadFile(ctx, file)
	if err != nil {
		done()
		return nil, err
	}
	return routed{content, done}, nil
}

// routed closes its route along with itself.
type routed struct {
	io.ReadCloser
	done func()
}

func (r routed) Close() error {
	defer r.done()
	return r.ReadCloser.Close()
}

// routeFor gives a large transfer a connection of its own to the guest, if the engine can lend one.
func (s *Sandbox) routeFor(ctx context.Context, file wire.FileRequest) (route guest, done func()) {
	if file.Size < worthLending {
		return s.guest, func() {}
	}
	conn, err := s.lendSocket(ctx)
	if err != nil {
		return s.guest, func() {}
	}
	link := wire.NewLink(conn, wire.Caller, wire.MaxGuestFrame)
	route = s.guest
	route.calls = sandbox.GuestOver(link)
	return route, func() { _ = link.Close() }
}

// lendSocket listens in the sandbox's own folder, which only its user can enter.
func (s *Sandbox) lendSocket(ctx context.Context) (net.Conn, error) {
	path := filepath.Join(s.folder, "lent-"+NewID())
	file, err := sandbox.Socket(path).Listen()
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	listener, listenErr := net.FileListener(file)
	if err := errors.Join(listenErr, file.Close()); err != nil {
		return nil, err
	}
	defer listener.Close()
	info, err := os.Stat(path)
	if err == nil {
		err = s.link.Call(ctx, wire.OpBorrow, wire.Loan{Source: path, Identity: wire.Identity(info), IsSocket: true}, nil)
	}
	if err != nil {
		return nil, err
	}
	return listener.Accept() // the helper has connected by now
}

func loanOf(content io.Reader) (loan wire.Loan, worthIt bool) {
	file, isFile := content.(*os.File)
	if !isFile {
		return loan, false
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() < worthLending {
		return loan, false
	}
	if offset, err := file.Seek(0, io.SeekCurrent); err != nil || offset != 0 {
		return loan, false
	}
	loan.Identity = wire.Identity(info)
	loan.Source, err = filepath.Abs(file.Name())
	return loan, err == nil
}
