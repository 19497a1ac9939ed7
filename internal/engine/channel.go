package engine

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
)

const (
	maxDiagnostics = 4 << 10
	channelBuffer  = 128 << 10
)

// Channel is the standard input and output of a container's first process.
type Channel struct {
	net.Conn
	reader *bufio.Reader
	// pending counts the stdout bytes left in the engine's current frame.
	pending int

	mutex  sync.Mutex
	stderr capped.Head
}

// Attach connects to a container that has not started yet.
func (e *Engine) Attach(ctx context.Context, id string) (*Channel, error) {
	attached, err := e.attach(ctx, id, true)
	if err != nil {
		return nil, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	return newChannel(attached.Conn, attached.stream), nil
}

func newChannel(conn net.Conn, output io.Reader) *Channel {
	return &Channel{Conn: conn, reader: bufio.NewReaderSize(output, channelBuffer), stderr: capped.Head{Limit: maxDiagnostics}}
}

// Read returns stdout. It takes the engine's frames apart itself, because
// stdcopy only writes, which would add a pipe and a copy to every byte.
func (c *Channel) Read(buffer []byte) (int, error) {
	for c.pending == 0 {
		var header [8]byte
		if _, err := io.ReadFull(c.reader, header[:]); err != nil {
			return 0, err
		}
		size := int(binary.BigEndian.Uint32(header[4:]))
		if stdcopy.StdType(header[0]) == stdcopy.Stdout {
			c.pending = size
		} else if _, err := io.CopyN(diagnostics{c}, c.reader, int64(size)); err != nil {
			return 0, err
		}
	}
	n, err := c.reader.Read(buffer[:min(len(buffer), c.pending)])
	c.pending -= n
	return n, err
}

// Diagnostics is the start of what the process wrote to stderr.
func (c *Channel) Diagnostics() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return strings.TrimSpace(string(c.stderr.Data))
}

type diagnostics struct{ *Channel }

func (d diagnostics) Write(data []byte) (int, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.stderr.Write(data)
}

// Exec runs a command in a container, and returns its standard files.
func (e *Engine) Exec(ctx context.Context, id string, argv ...string) (*Channel, error) {
	created, err := e.api.ContainerExecCreate(ctx, id, container.ExecOptions{Cmd: argv, AttachStdin: true, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return nil, err
	}
	attached, err := e.api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	return newChannel(attached.Conn, attached.Reader), nil
}
