package envd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// inlet is how a process takes its input.
type inlet int

const (
	pipe inlet = iota
	keyboard
	// relay is a pipe behind the script withRelay.
	relay
)

const inputChunk = 256 << 10

func about(pid int) e2bwire.ProcessRequest {
	return e2bwire.ProcessRequest{Process: e2bwire.Selector{PID: pid}}
}

// Input implements provider.Processes.
func (c *Client) Input(ctx context.Context, request wire.Input, data io.Reader) error {
	known, _ := c.inlets.Load(request.PID)
	to, _ := known.(inlet)
	for chunk := make([]byte, inputChunk); ; {
		n, readErr := data.Read(chunk)
		if n > 0 {
			err := c.sendInput(ctx, request.PID, to, chunk[:n])
			// Only this refusal tells that another client's process has a terminal.
			if err != nil && known == nil && strings.Contains(err.Error(), "tty assigned to process") {
				to = keyboard
				err = c.sendInput(ctx, request.PID, to, chunk[:n])
			}
			if err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			break
		} else if readErr != nil {
			return readErr
		}
	}
	switch {
	case request.KeepOpen || to == keyboard:
		return nil
	case to == relay:
		return c.sendInput(ctx, request.PID, to, nil)
	}
	return c.call(ctx, e2bwire.ProcessService+"CloseStdin", "", about(request.PID), nil)
}

// sendInput waits for as long as the process does not read.
func (c *Client) sendInput(ctx context.Context, pid int, to inlet, data []byte) error {
	message := about(pid)
	switch to {
	case pipe:
		message.Input.Stdin = data
	case keyboard:
		message.Input.PTY = data
	case relay:
		message.Input.Stdin = escapedLine(data)
	}
	return c.callPatiently(ctx, e2bwire.ProcessService+"SendInput", "", message, nil)
}

// escapedLine is what printf's %b turns into data.
func escapedLine(data []byte) (line []byte) {
	for _, b := range data {
		if b < ' ' || b >= unicode.MaxASCII || b == '\\' {
			line = fmt.Appendf(line, `\0%03o`, b)
		} else {
			line = append(line, b)
		}
	}
	return append(line, '\n')
}

// Resize implements provider.Processes.
func (c *Client) Resize(ctx context.Context, pid int, size wire.Size) error {
	message := about(pid)
	message.PTY = e2bwire.PTYOf(size)
	return c.call(ctx, e2bwire.ProcessService+"Update", "", message, nil)
}
