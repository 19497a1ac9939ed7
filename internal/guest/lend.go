//go:build linux

package guest

import (
	"errors"
	"io"
	"net"
	"os"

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
	return errors.Join(wire.SendFile("@"+args[0], int(file.Fd())), file.Close())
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
	source, err := wire.AcceptFile(listener)
	if err != nil {
		return err
	}
	defer source.Close()
	return c.write(func(file *os.File) error {
		_, err := file.ReadFrom(source)
		return err
	})
}
