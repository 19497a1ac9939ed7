package engine

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/engine/headstart"
)

const (
	// anyOrigin stands for the engine in the URLs of connections that we dial. Nothing resolves it.
	anyOrigin = "http://docker"
	maxAnswer = 4 << 20
)

// answer is a successful response, and the connection that it came on.
type answer struct {
	net.Conn
	// stream is what follows the header of an upgraded connection.
	stream   *bufio.Reader
	response *http.Response
}

// get is request for an answer that ends. Over ssh it uses the client's connection, as a new one is another login.
func (e *Engine) get(ctx context.Context, path string) (_ http.Header, body []byte, err error) {
	var response *http.Response
	if e.ssh != nil {
		var request *http.Request
		if request, err = http.NewRequestWithContext(ctx, http.MethodGet, e.url(path), nil); err != nil {
			return nil, nil, err
		}
		if response, err = e.api.HTTPClient().Do(request); err != nil {
			return nil, nil, err
		}
		defer response.Body.Close()
		if response.StatusCode >= http.StatusMultipleChoices {
			return nil, nil, refusal(response)
		}
	} else {
		answered, err := e.request(ctx, http.MethodGet, path, http.Header{})
		if err != nil {
			return nil, nil, err
		}
		defer answered.Close()
		defer context.AfterFunc(ctx, func() { _ = answered.Close() })()
		response = answered.response
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response.Header, body, err
}

func (e *Engine) url(path string) string { return anyOrigin + "/v" + e.api.ClientVersion() + path }

// request calls the API without the client, which drops what Podman adds:
// fields of its own, and the reason for refusing an attach.
func (e *Engine) request(ctx context.Context, method, path string, header http.Header) (_ answer, err error) {
	request, err := http.NewRequestWithContext(ctx, method, e.url(path), nil)
	if err != nil {
		return answer{}, err
	}
	request.Header = header
	conn, err := e.api.Dialer()(ctx)
	if err != nil {
		return answer{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	defer func() {
		if err != nil {
			_ = conn.Close()
		}
	}()
	if err := request.Write(conn); err != nil {
		return answer{}, err
	}
	stream := bufio.NewReaderSize(conn, channelBuffer)
	response, err := http.ReadResponse(stream, request) //nolint:bodyclose // it ends with the connection
	if err != nil {
		return answer{}, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return answer{}, refusal(response)
	}
	return answer{conn, stream, response}, nil
}

func refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxDiagnostics))
	var parsed struct{ Message string }
	_ = json.Unmarshal(body, &parsed) // Docker answers an attach in plain text
	return errors.New(cmp.Or(parsed.Message, strings.TrimSpace(string(body)), response.Status))
}

// attach connects to the standard files of a container that has not started. Podman sets the container up here, and not at its start.
func (e *Engine) attach(ctx context.Context, id string, stdin bool) (answer, error) {
	return e.request(ctx, http.MethodPost, headstart.AttachPath(id, stdin), http.Header{"Connection": {"Upgrade"}, "Upgrade": {"tcp"}})
}
