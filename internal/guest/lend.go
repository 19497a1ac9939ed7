//go:build linux

package guest

import (
	"errors"
	"io"
	"net"
	"os"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// lend runs in a helper container that shares only the sandbox's network namespace.
func lend(args []string) error {
	info, err := os.Stat(wire.LentPath)
	if err != nil || len(args) != 2 || wire.Identity(info) != args[1] {
		return errors.New("the engine sees another file at that path")
	}
	var file *os.File
	if info.Mode().Type() == os.ModeSocket {
		file, err = dialLent()
	} else {
		file, err = openRegular(wire.LentPath, os.O_RDONLY, 0)
	}
	if err != nil {
		return err
	}
	return errors.Join(wire.SendFile("@"+args[0], int(file.Fd())), file.Close())
}

func dialLent() (*os.File, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: wire.LentPath})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.File()
}

// borrow waits for the descriptor that lend sends.
func (c *fileCall) borrow() (*os.File, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "@" + c.given.To})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	go func() {
		_, _ = io.CopyN(io.Discard, c.stream, 1) // the caller sends nothing, until it goes
		_ = listener.Close()
	}()
	if err := wire.Send(c.stream, wire.KindReply, nil); err != nil {
		return nil, err
	}
	return wire.AcceptFile(listener)
}

func takeFile(c *fileCall) error {
	source, err := c.borrow()
	if err != nil {
		return err
	}
	defer source.Close()
	return c.write(func(file *os.File) error {
		_, err := file.ReadFrom(source)
		return err
	})
}

func (g *guest) takeLink(c *fileCall) error {
	socket, err := c.borrow()
	if err != nil {
		return err
	}
	defer socket.Close()
	// Any process of the sandbox could send a socket, to have root's files. One outside has no pid here.
	if pid, known := peerPID(socket); !known || pid != 0 {
		return errors.New("that connection does not lead out of the sandbox")
	}
	conn, err := net.FileConn(socket)
	if err != nil {
		return err
	}
	go wire.NewLink(conn, wire.Callee, wire.MaxFrame).Serve(wire.Handlers{
		wire.OpReadFile: g.fileOp(readFile), wire.OpWriteFile: g.fileOp(receiveFile), wire.OpUnpack: g.fileOp(unpack),
	})
	return wire.Send(c.stream, wire.KindReply, wire.Entry{})
}
