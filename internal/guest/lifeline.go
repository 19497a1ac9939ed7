//go:build linux

package guest

import (
	"errors"
	"os"
	"syscall"
)

// followLifeline ends the channel when the supervisor writes to the pipe at path, or dies.
func (g *guest) followLifeline(path string) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	pipe, word := os.NewFile(uintptr(fd), path), make([]byte, 1)
	// In a virtual machine the name leads to another pipe, which has no writer.
	if _, err := syscall.Read(fd, word); !errors.Is(err, syscall.EAGAIN) {
		_ = pipe.Close()
		return
	}
	g.lifeline = pipe
	go func() {
		if _, err := pipe.Read(word); !errors.Is(err, syscall.EAGAIN) {
			_ = g.link.Load().Close()
		}
	}()
}
