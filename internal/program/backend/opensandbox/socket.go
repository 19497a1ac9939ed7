package opensandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"
	"github.com/coder/websocket"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// The first byte of a binary message.
const (
	prefixStdin byte = iota
	prefixStdout
	prefixStderr
)

// maxFrame has room for a replay of execd's buffer.
const maxFrame = 2 << 20

// shell is a bash that execd runs, on a terminal or on pipes. The SDK has no calls for it.
type shell struct {
	daemon *execd
	client *http.Client
	id     string
	socket *websocket.Conn
}

func openShell(ctx context.Context, daemon *execd, client *http.Client, terminal bool) (*shell, error) {
	s := &shell{daemon: daemon, client: client}
	var created struct {
		ID string `json:"session_id"`
	}
	if err := s.request(ctx, http.MethodPost, &created); err != nil {
		return nil, err
	} else if s.id = created.ID; !basic.IsID(s.id) {
		return nil, errors.New("a session with no id")
	}
	address := daemon.url.JoinPath("pty", s.id, "ws")
	if !terminal {
		address.RawQuery = "pty=0"
	}
	var err error
	//nolint:bodyclose // the library owns it
	if s.socket, _, err = websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: client, HTTPHeader: daemon.header}); err != nil {
		_ = s.remove(context.WithoutCancel(ctx))
		return nil, err
	}
	s.socket.SetReadLimit(maxFrame)
	return s, nil
}

// remove kills the shell's process group.
func (s *shell) remove(ctx context.Context) error { return s.request(ctx, http.MethodDelete, nil) }

func (s *shell) request(ctx context.Context, method string, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.daemon.url.JoinPath("pty", s.id).String(), strings.NewReader("{}"))
	if err != nil {
		return err
	}
	request.Header = s.daemon.header.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return &sdk.APIError{StatusCode: response.StatusCode, Response: sdk.ErrorResponse{Code: method + " /pty", Message: string(body)}}
	} else if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(body, reply)
}

func (s *shell) write(ctx context.Context, data []byte) error {
	return s.socket.Write(ctx, websocket.MessageBinary, append([]byte{prefixStdin}, data...))
}

func (s *shell) resize(ctx context.Context, size wire.Size) error {
	return s.socket.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"type":"resize","cols":%d,"rows":%d}`, size.Cols, size.Rows))
}

// shellExit is the end of a shell. Its status is -1 after a signal.
type shellExit int

func (e shellExit) Error() string { return fmt.Sprintf("the shell ended with status %d", int(e)) }

// read returns the next output. It leaves out the replay, which is from before our first input.
func (s *shell) read(ctx context.Context) (data []byte, isStderr bool, err error) {
	for {
		kind, message, err := s.socket.Read(ctx)
		if err != nil {
			return nil, false, err
		}
		if kind == websocket.MessageBinary {
			if len(message) > 0 && (message[0] == prefixStdout || message[0] == prefixStderr) {
				return message[1:], message[0] == prefixStderr, nil
			}
			continue
		}
		var event struct {
			Type, Error string
			Status      int `json:"exit_code"`
		}
		switch err := json.Unmarshal(message, &event); {
		case err != nil:
			return nil, false, err
		case event.Type == "exit":
			return nil, false, shellExit(event.Status)
		case event.Type == "error":
			return nil, false, errors.New(event.Error)
		}
	}
}
