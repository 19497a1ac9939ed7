//go:build linux

package guest

import (
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

func init() { modes[wire.LendMode] = lend }

// lend runs in a helper container that shares only the sandbox's network namespace.
func lend(args []string) error {
	file, err := openRegular(wire.LentPath, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || len(args) != 2 || wire.Identity(info) != args[1] {
		return errors.New("the engine sees another file at that path")
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: "@" + args[0]})
	if err != nil {
		return err
	}
	_, _, err = conn.WriteMsgUnix([]byte{0}, unix.UnixRights(int(file.Fd())), nil)
	return errors.Join(err, file.Close())
}

// takeFile writes a file from the descriptor that lend sends.
func takeFile(c *fileCall) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "@" + c.given.To})
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		_, _ = io.CopyN(io.Discard, c.stream, 1) // the caller sends nothing, until it goes
		_ = listener.Close()
	}()
	if err := wire.Send(c.stream, wire.KindReply, nil); err != nil {
		return err
	}
	source, err := acceptFile(listener)
	if err != nil {
		return err
	}
	defer source.Close()
	return c.write(func(file *os.File) error {
		_, err := file.ReadFrom(source)
		return err
	})
}

func acceptFile(listener *net.UnixListener) (*os.File, error) {
	conn, err := listener.AcceptUnix()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if messages, _ := unix.ParseSocketControlMessage(rights[:max(size, 0)]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "upload"), nil
		}
	}
	return nil, errors.Join(errors.New("no file was passed"), err)
}
