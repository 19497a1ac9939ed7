package wire

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// SendFile passes a descriptor to whoever listens at a socket.
func SendFile(socket string, fd int) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return err
	}
	_, _, err = conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(fd), nil)
	return errors.Join(err, conn.Close())
}

// AcceptFile receives what SendFile passes.
func AcceptFile(listener *net.UnixListener) (*os.File, error) {
	conn, err := listener.AcceptUnix()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	rights := make([]byte, syscall.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if messages, _ := syscall.ParseSocketControlMessage(rights[:max(size, 0)]); len(messages) == 1 {
		if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "passed"), nil
		}
	}
	return nil, errors.Join(errors.New("no file was passed"), err)
}
