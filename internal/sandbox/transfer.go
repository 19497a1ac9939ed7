package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const doorBlock = 128 << 10

// ReadFile opens a regular file.
func (g Guest) ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	var entry wire.Entry
	stream, err := g.link.Start(ctx, wire.OpReadFile, file, &entry)
	if err != nil {
		return nil, err
	}
	if entry.Size < wire.LargeFile || !g.doors.exist() {
		return download{Reader: stream, stream: stream}, nil
	}
	wire.Abort(stream)
	return g.download(ctx, wire.OpReadFile, file)
}

// Pack opens a folder as a tar stream.
func (g Guest) Pack(ctx context.Context, dir wire.FileRequest) (io.ReadCloser, error) {
	return g.download(ctx, wire.OpPack, dir)
}

// WriteFile creates or overwrites a file, with its parents.
func (g Guest) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (entry wire.Entry, err error) {
	err = g.upload(ctx, wire.OpWriteFile, file, content, &entry)
	return entry, err
}

// Unpack writes a tar stream into a folder.
func (g Guest) Unpack(ctx context.Context, dir wire.FileRequest, archive io.Reader) error {
	return g.upload(ctx, wire.OpUnpack, dir, archive, nil)
}

func (g Guest) throughDoor(ctx context.Context, op wire.Kind, file wire.FileRequest) (*net.UnixConn, *wire.Stream, error) {
	return g.doors.invite(ctx, g.link, wire.OpTransfer, func(door wire.Door) any {
		return wire.Transfer{Door: door, Op: op, File: file}
	})
}

// download is raw bytes from the sandbox. Closing it early stops the sender.
type download struct {
	io.Reader
	stream *wire.Stream
	door   *net.UnixConn
}

func (d download) Close() error {
	if d.door != nil {
		_ = d.door.Close()
	}
	return d.stream.Reset()
}

// outcome has no bytes. It ends cleanly if all of them went through the door, and otherwise says why not.
type outcome struct {
	link   *wire.Link
	stream *wire.Stream
}

func (o outcome) Read([]byte) (int, error) {
	return 0, cmp.Or(o.link.Receive(o.stream, nil), io.ErrUnexpectedEOF)
}

func (g Guest) download(ctx context.Context, op wire.Kind, file wire.FileRequest) (io.ReadCloser, error) {
	door, stream, err := g.throughDoor(ctx, op, file)
	if err != nil {
		if stream, err = g.link.Start(ctx, op, file, nil); err != nil {
			return nil, err
		}
		return download{Reader: stream, stream: stream}, nil
	}
	content := download{Reader: io.MultiReader(door, outcome{g.link, stream}), stream: stream, door: door}
	defer context.AfterFunc(ctx, func() { _ = content.Close() })()
	if err := g.link.Receive(stream, nil); err != nil {
		_ = content.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return content, nil
}

func (g Guest) upload(ctx context.Context, op wire.Kind, file wire.FileRequest, body io.Reader, reply any) error {
	var start bytes.Buffer
	if _, err := io.CopyN(&start, body, wire.LargeFile); err == io.EOF { //nolint:errorlint // a lost connection wraps EOF
		return g.link.Upload(ctx, op, file, &start, reply)
	} else if err != nil {
		return err
	}
	door, stream, err := g.throughDoor(ctx, op, file)
	if err != nil {
		return g.link.Upload(ctx, op, file, io.MultiReader(&start, body), reply)
	}
	end := func() { wire.Abort(stream); _ = door.Close() }
	defer end()
	defer context.AfterFunc(ctx, end)()
	if _, err = start.WriteTo(door); err == nil {
		_, err = io.CopyBuffer(door, body, make([]byte, doorBlock))
	}
	if err == nil {
		_, _ = door.CloseWrite(), stream.CloseWrite()
	} else if _, closed := door.Write(nil); closed == nil {
		return err // it is the body's; a guest that closes the door says why in its reply
	}
	err = g.link.Receive(stream, reply)
	return cmp.Or(ctx.Err(), err)
}
