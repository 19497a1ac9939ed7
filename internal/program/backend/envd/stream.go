package envd

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// maxSilence is two of the longest pauses between envd's keepalives.
const maxSilence = 3 * time.Minute

// download is a reply that is read bit by bit. Only silence ends it, not the time that it takes.
type download struct {
	client *Client
	body   io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (c *Client) download(ctx context.Context, r request) (*download, error) {
	d := &download{client: c}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	defer d.watch().Stop()
	var err error
	if d.body, err = c.send(d.ctx, r); err != nil {
		d.cancel(nil)
		return nil, err
	}
	return d, nil
}

func (d *download) watch() *time.Timer {
	return time.AfterFunc(maxSilence, func() { d.cancel(ErrSilent) })
}

func (d *download) Read(data []byte) (int, error) {
	defer d.watch().Stop()
	n, err := d.body.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.client.unreachable(d.ctx, err)
	}
	return n, err
}

func (d *download) Close() error {
	d.cancel(nil)
	return d.body.Close()
}

// stream is the reply to a streaming call.
type stream struct {
	*download
	path string
}

func (c *Client) open(ctx context.Context, path, user string, timeout time.Duration, message any) (stream, error) {
	d, err := c.download(ctx, request{
		method: http.MethodPost, path: path, user: user, timeout: timeout, contentType: e2bwire.StreamType, body: bytes.NewReader(e2bwire.Envelope(message)),
	})
	return stream{d, path}, err
}

// next reads a message. Its caller expects one, so the stream's end is a failure.
func (s stream) next(message any) error {
	var end e2bwire.StreamEnd
	silence := s.watch()
	data, last, err := e2bwire.ReadEnvelope(s.body)
	silence.Stop()
	if last {
		message = &end
	}
	if err == nil {
		err = parse(data, message)
	}
	switch {
	case err != nil:
		return s.client.unreachable(s.ctx, err)
	case end.Error != nil:
		return s.client.refused(s.ctx, s.path, Refusal{Code: end.Error.Code, Message: provider.Secrets{s.client.options.Token}.Quote(end.Error.Message)})
	case last:
		return s.client.unreachable(s.ctx, errors.New("it ended the stream early"))
	}
	return nil
}
