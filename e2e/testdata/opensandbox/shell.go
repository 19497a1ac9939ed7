package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/coder/websocket"
	"github.com/creack/pty"
)

// shells holds what ends each session. It also keeps their files open after the socket has gone.
var shells sync.Map

func createShell(w http.ResponseWriter, _ *http.Request, _ []string) error {
	id := rand.Text()
	shells.Store(id, func() {})
	reply(w, 201, object{"session_id": id})
	return nil
}

func deleteShell(_ http.ResponseWriter, r *http.Request, _ []string) error {
	end, found := shells.LoadAndDelete(r.PathValue("shell"))
	if !found {
		return fs.ErrNotExist
	}
	end.(func())()
	return nil
}

// attachShell has execd's limits: input never ends, and the exit does not wait for the output.
func attachShell(w http.ResponseWriter, r *http.Request, env []string) error {
	if _, found := shells.Load(r.PathValue("shell")); !found {
		return fs.ErrNotExist
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return err
	}
	socket.SetReadLimit(-1)
	ctx := context.Background()
	pump := func(prefix byte, from io.Reader) {
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			_ = socket.Write(ctx, websocket.MessageBinary, append([]byte{prefix}, buffer[:n]...))
		}
	}
	bash := exec.Command("bash", "--norc", "--noprofile")
	bash.Env = env
	var input io.WriteCloser
	var terminal *os.File
	if r.FormValue("pty") == "0" {
		input, _ = bash.StdinPipe()
		stdout, _ := bash.StdoutPipe()
		stderr, _ := bash.StderrPipe()
		bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		err = bash.Start()
		go pump(1, stdout)
		go pump(2, stderr)
	} else {
		terminal, err = pty.StartWithSize(bash, &pty.Winsize{Cols: 80, Rows: 24})
		input = terminal
		go pump(1, terminal)
	}
	if err != nil {
		return socket.Close(websocket.StatusInternalError, err.Error())
	}
	shells.Store(r.PathValue("shell"), func() { _, _ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL), input.Close() })
	_ = socket.Write(ctx, websocket.MessageText, []byte(`{"type":"connected"}`))
	go func() {
		_ = bash.Wait()
		_ = socket.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"type":"exit","exit_code":%d}`, bash.ProcessState.ExitCode()))
		_ = socket.Close(websocket.StatusNormalClosure, "process exited")
	}()
	for {
		kind, message, err := socket.Read(ctx)
		var resize struct {
			Type       string
			Cols, Rows uint16
		}
		switch {
		case err != nil:
			return nil
		case kind == websocket.MessageBinary && len(message) > 0 && message[0] == 0:
			_, _ = input.Write(message[1:])
		case json.Unmarshal(message, &resize) == nil && resize.Type == "resize" && terminal != nil:
			_ = pty.Setsize(terminal, &pty.Winsize{Cols: resize.Cols, Rows: resize.Rows})
		default:
			fault("a message that execd does not know")
		}
	}
}
