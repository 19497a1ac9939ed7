package envd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/agentbox-cli/agentbox/internal/program/backend/basic"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// filesPath serves content, with plain HTTP.
const filesPath = "/files"

func (c *Client) contentPath(file wire.FileRequest) string {
	query := url.Values{"path": {file.Path}}
	if user := cmp.Or(file.User, c.options.User); user != "" {
		query.Set("username", user)
	}
	return filesPath + "?" + query.Encode()
}

// ReadFile implements provider.Files.
func (c *Client) ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	content, err := c.download(ctx, request{method: http.MethodGet, path: c.contentPath(file), user: file.User})
	if err != nil {
		return nil, err
	}
	return content, nil
}

// WriteFile implements provider.Files.
func (c *Client) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error) {
	if err := c.upload(ctx, file, content); err != nil {
		return wire.Entry{}, err
	}
	entry, err := c.Stat(ctx, file)
	if mode := file.Mode.Perm(); err == nil && mode != 0 && mode != entry.Mode.Perm() { // no call of envd sets a mode
		entry.Mode = entry.Mode.Type() | mode
		err = provider.WithCode(provider.CodeFile, c.script(ctx, file.User, callTimeout, `chmod "$1" "$2"`, fmt.Sprintf("%o", mode), entry.Path))
	}
	return entry, err
}

// upload streams a form, which every version of envd takes.
func (c *Client) upload(ctx context.Context, file wire.FileRequest, content io.Reader) error {
	if err := checkText(file.Path); err != nil {
		return err
	}
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_, _ = form.CreateFormFile("file", "file") // the path in the query wins
	head := frame.Len()
	_ = form.Close()
	// A failure to read is the caller's, not the sandbox's.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), source{content, fail}, bytes.NewReader(frame.Bytes()[head:]))
	reply, err := c.send(ctx, request{method: http.MethodPost, path: c.contentPath(file), user: file.User, contentType: form.FormDataContentType(), body: body})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return reply.Close()
}

type source struct {
	io.Reader
	fail context.CancelCauseFunc
}

func (s source) Read(data []byte) (int, error) {
	n, err := s.Reader.Read(data)
	if err != nil && err != io.EOF {
		s.fail(err)
	}
	return n, err
}

func (c *Client) fileCall(ctx context.Context, method, user string, message e2bwire.FileRequest, reply any) error {
	if err := checkText(message.Path, message.Source, message.Destination); err != nil {
		return err
	}
	return c.call(ctx, e2bwire.FileService+method, user, message, reply)
}

func (c *Client) entry(ctx context.Context, method, user string, message e2bwire.FileRequest) (wire.Entry, error) {
	var reply e2bwire.EntryReply
	if err := c.fileCall(ctx, method, user, message, &reply); err != nil {
		return wire.Entry{}, err
	}
	return reply.Entry.Wire(), nil
}

// Stat implements provider.Files.
func (c *Client) Stat(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	return c.entry(ctx, "Stat", file.User, e2bwire.FileRequest{Path: file.Path})
}

// MakeDir implements provider.Files.
func (c *Client) MakeDir(ctx context.Context, dir wire.FileRequest) (wire.Entry, error) {
	return c.entry(ctx, "MakeDir", dir.User, e2bwire.FileRequest{Path: dir.Path})
}

// Move implements provider.Files.
func (c *Client) Move(ctx context.Context, file wire.FileRequest) (wire.Entry, error) {
	return c.entry(ctx, "Move", file.User, e2bwire.FileRequest{Source: file.Path, Destination: file.To})
}

// Remove implements provider.Files.
func (c *Client) Remove(ctx context.Context, file wire.FileRequest) error {
	if file.Path == "" { // envd would take it for the default folder
		return provider.Invalid("no path to remove", "name a file or a folder")
	}
	if _, err := c.Stat(ctx, file); err != nil { // envd does not report a missing file
		return err
	}
	return c.fileCall(ctx, "Remove", file.User, e2bwire.FileRequest{Path: file.Path}, nil)
}

// List implements provider.Files.
func (c *Client) List(ctx context.Context, dir wire.FileRequest) ([]wire.Entry, error) {
	var listing e2bwire.Listing
	if err := c.fileCall(ctx, "ListDir", dir.User, e2bwire.FileRequest{Path: dir.Path, Depth: min(max(dir.Depth, 1), math.MaxInt32)}, &listing); err != nil {
		return nil, err
	}
	entries := make([]wire.Entry, len(listing.Entries))
	for i, entry := range listing.Entries {
		entries[i] = entry.Wire()
	}
	return entries, nil
}

// Watch implements provider.Files. It lasts until ctx ends.
func (c *Client) Watch(ctx context.Context, dir wire.FileRequest) (func() (wire.FileEvent, error), error) {
	recursive := dir.Depth > 1
	if recursive && c.olderThan(sinceRecursiveWatch) {
		return nil, tooOld("watching the folders below one")
	}
	events, err := c.open(ctx, e2bwire.FileService+"WatchDir", dir.User, 0, e2bwire.FileRequest{Path: dir.Path, Recursive: recursive})
	if err != nil {
		return nil, err
	}
	read := func() (message e2bwire.WatchMessage, err error) {
		if err = events.next(&message); err != nil {
			_ = events.Close()
		}
		return message, err
	}
	if _, err := read(); err != nil { // the first message says that the folder is watched
		return nil, err
	}
	return func() (wire.FileEvent, error) {
		for {
			message, err := read()
			if err != nil {
				return wire.FileEvent{}, err
			}
			if message.Filesystem == nil {
				continue
			}
			if event, known := message.Filesystem.Wire(); known {
				return event, nil
			}
		}
	}, nil
}

// Pack implements provider.Files.
func (c *Client) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	return c.archiver().Pack(ctx, dir)
}

// Unpack implements provider.Files.
func (c *Client) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	return c.archiver().Unpack(ctx, dir, archive)
}

func (c *Client) archiver() basic.Archiver {
	return basic.Archiver{Files: c, Script: func(ctx context.Context, user, script string, args ...string) error {
		return c.script(ctx, user, 0, script, args...)
	}}
}
