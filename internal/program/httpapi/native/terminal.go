package native

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/coder/websocket"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// maxPaste bounds one message to a terminal.
const maxPaste = 1 << 20

func terminal(c call) (any, error) {
	query := c.URL.Query()
	cols, colsErr := exchange.Number("cols", query.Get("cols"), 80, 1, math.MaxUint16)
	rows, err := exchange.Number("rows", query.Get("rows"), 24, 1, math.MaxUint16)
	if err = cmp.Or(colsErr, err); err != nil {
		return nil, err
	}
	request := wire.Exec{
		Env: []string{"TERM=xterm-256color"}, User: query.Get("user"), Terminal: exchange.Terminal(wire.Size{Cols: uint16(cols), Rows: uint16(rows)}),
	}
	if shell := query.Get("shell"); shell != "" {
		request.Argv = []string{shell}
	}
	process, err := c.box.Start(c.Context(), request)
	if err != nil {
		return nil, err
	}
	defer process.HangUp()
	if socket, err := websocket.Accept(c.w, c.Request, nil); err == nil { // or else it has answered
		converse(c.Context(), socket, c.box, process)
	}
	return nil, nil
}

func converse(ctx context.Context, socket *websocket.Conn, box provider.Processes, process provider.Process) {
	socket.SetReadLimit(maxPaste)
	go func() {
		defer process.HangUp()
		for {
			kind, message, err := socket.Read(ctx)
			if err != nil {
				return
			}
			// If the shell has ended, Wait says so.
			if size, isResize := resizeOf(kind, message); isResize {
				_ = box.Resize(ctx, process.PID(), size)
			} else {
				_ = box.Input(ctx, wire.Input{PID: process.PID(), KeepOpen: true}, bytes.NewReader(message))
			}
		}
	}()
	screen := exchange.Writer(func(data []byte) error { return socket.Write(ctx, websocket.MessageBinary, data) })
	if exit, err := process.Wait(provider.Output{Stdout: screen, Stderr: screen}); err != nil {
		_ = socket.Close(websocket.StatusGoingAway, "the connection to the sandbox ended")
	} else {
		_ = socket.Close(websocket.StatusNormalClosure, fmt.Sprint("exit status ", exit.Status))
	}
}

// resizeOf tells a resize from keystrokes, which may also come as text.
func resizeOf(kind websocket.MessageType, message []byte) (wire.Size, bool) {
	var control struct {
		Type       string
		Cols, Rows uint16
	}
	isResize := kind == websocket.MessageText && json.Unmarshal(message, &control) == nil && control.Type == "resize"
	return wire.Size{Cols: control.Cols, Rows: control.Rows}, isResize
}
