//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// enter returns once the host has let this connection in.
func enter(stream *wire.Stream, door wire.Door) (*net.UnixConn, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: door.Path})
	if err != nil {
		return nil, err
	}
	if _, err = io.WriteString(conn, door.Key); err == nil {
		err = wire.Send(stream, wire.KindReply, nil)
	}
	if err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// shortcut moves the channel from first to a door.
func (g *guest) shortcut(first *wire.Link) wire.Handler {
	return wire.Streaming(func(stream *wire.Stream, door wire.Door) error {
		conn, err := enter(stream, door)
		if err != nil {
			return err
		}
		direct := wire.NewLink(conn, wire.Callee, wire.MaxFrame)
		g.link.CompareAndSwap(first, direct)
		direct.Serve(g.handlers())
		// A daemon that was killed leaves stdin open, so only this shows that the supervisor has gone.
		return first.Close()
	})
}

var transfers = map[wire.Kind]func(*fileCall) error{
	wire.OpReadFile: readFile, wire.OpWriteFile: receiveFile, wire.OpPack: pack, wire.OpUnpack: unpack,
}

func (g *guest) transfer(stream *wire.Stream, request wire.Transfer) error {
	operate := transfers[request.Op]
	if operate == nil {
		return fmt.Errorf("%w: operation %d through a door", errors.ErrUnsupported, request.Op)
	}
	conn, err := enter(stream, request.Door)
	if err != nil {
		return err
	}
	defer conn.Close()
	return g.onFile(stream, conn, request.File, operate)
}
