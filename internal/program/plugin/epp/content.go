package epp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// A file above pieceSize goes in pieces, with parameters that plugins are free to ignore. So each use of them is checked.
const (
	pieceSize = 4 << 20
	// maxWholeWrite bounds what goes in one line to a plugin that cannot append.
	maxWholeWrite = 32 << 20
)

var errNoAppend = errors.New("the plugin did not keep all pieces of the file; upload it in parts of 4 MiB")

type piece struct {
	Content []byte `json:"content_b64"`
}

func (s *sandbox) ReadFile(ctx context.Context, file wire.FileRequest) (io.ReadCloser, error) {
	found, err := s.Stat(ctx, file)
	switch {
	case err != nil:
		return nil, err
	case found.Mode.IsDir():
		return nil, &fs.PathError{Op: "read", Path: file.Path, Err: syscall.EISDIR}
	case found.Size > pieceSize:
		return s.readLarge(ctx, file.Path, found.Size)
	}
	var whole piece
	if err := s.fileCall(ctx, "files.read", file.Path, params{}, &whole); err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(whole.Content)), nil
}

// readLarge uses a process of its own, because one that answers with the whole file is killed for its long line.
func (s *sandbox) readLarge(ctx context.Context, name string, size int64) (io.ReadCloser, error) {
	conn, _, err := s.client.launch(ctx)
	if err != nil {
		return nil, err
	}
	read := func(offset, length int64) ([]byte, error) {
		var got piece
		err := conn.call(ctx, request{method: "files.read", params: s.with(params{"path": name, "offset": offset, "length": length})}, &got)
		return got.Content, err
	}
	// Only a plugin that heeds both parameters answers this with one byte.
	last, err := read(size-1, 2)
	if err != nil || len(last) != 1 {
		conn.retire()
		if err == nil && int64(len(last)) == size {
			return io.NopCloser(bytes.NewReader(last)), nil
		} else if err == nil || errors.Is(err, errLongLine) {
			err = provider.Unsupported(fmt.Sprintf("downloading %s, which at %d bytes does not fit in one message,", name, size)).
				Instead("cut it into parts with `split -b 4m` in the sandbox, and download those")
		}
		return nil, err
	}
	reader, writer := io.Pipe()
	go func() {
		defer conn.retire()
		for offset := int64(0); offset < size && err == nil; offset += pieceSize {
			var content []byte
			wanted := min(pieceSize, size-offset)
			if content, err = read(offset, wanted); err == nil && int64(len(content)) != wanted {
				err = fmt.Errorf("%s does not have the size that the plugin gave; wait until nothing writes to it", name)
			} else if err == nil {
				_, err = writer.Write(content)
			}
		}
		_ = writer.CloseWithError(err)
	}()
	return reader, nil
}

func (s *sandbox) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (wire.Entry, error) {
	if !s.client.has(provider.FeatureFiles) {
		return wire.Entry{}, provider.Unsupported(provider.FeatureFiles)
	}
	start, err := io.ReadAll(io.LimitReader(content, pieceSize+1))
	if err == nil && len(start) > pieceSize {
		err = s.writeLarge(ctx, file, io.MultiReader(bytes.NewReader(start), content))
	} else if err == nil {
		err = s.write(ctx, file, start, false)
	}
	if err != nil {
		return wire.Entry{}, err
	}
	return s.Stat(ctx, file)
}

func (s *sandbox) write(ctx context.Context, file wire.FileRequest, content []byte, appending bool) error {
	in := params{"content_b64": content}
	if appending {
		in["append"] = true
	}
	if file.Mode != 0 {
		// Without the owner's right to write, the next piece would be refused.
		in["mode"] = file.Mode.Perm() | 0o200
	}
	return s.withParents(ctx, file.Path, func() error { return s.fileCall(ctx, "files.write", file.Path, in, nil) })
}

// writeLarge fills a file beside the target, so that the target is replaced only by a whole one.
func (s *sandbox) writeLarge(ctx context.Context, file wire.FileRequest, content io.Reader) error {
	if err := s.refuseFolder(ctx, "write", file.Path); err != nil {
		return err
	}
	part := wire.FileRequest{Path: path.Join(path.Dir(file.Path), ".agentbox-"+rand.Text()), To: file.Path, Mode: file.Mode}
	defer func() {
		tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), signalTime)
		defer cancel()
		_ = s.Remove(tidying, part) // it is gone if all went well
	}()
	err := s.writePieces(ctx, part, strings.NewReader("ab"), 1)
	if errors.Is(err, errNoAppend) || provider.Is(err, provider.CodeUnsupported, provider.CodeConfig) {
		return s.writeWhole(ctx, file, content)
	}
	if err == nil {
		err = s.writePieces(ctx, part, content, pieceSize)
	}
	if err == nil {
		_, err = s.Move(ctx, part)
	}
	return err
}

func (s *sandbox) writePieces(ctx context.Context, file wire.FileRequest, content io.Reader, length int64) error {
	var sent int64
	for {
		next, err := io.ReadAll(io.LimitReader(content, length))
		if err != nil {
			return err
		} else if len(next) == 0 {
			break
		}
		if err := s.write(ctx, file, next, sent > 0); err != nil {
			return err
		}
		sent += int64(len(next))
	}
	found, err := s.Stat(ctx, file)
	if err == nil && found.Size != sent {
		return errNoAppend
	}
	return err
}

func (s *sandbox) writeWhole(ctx context.Context, file wire.FileRequest, content io.Reader) error {
	whole, err := io.ReadAll(io.LimitReader(content, maxWholeWrite+1))
	if err != nil {
		return err
	} else if len(whole) > maxWholeWrite {
		return provider.Unsupported(fmt.Sprintf("uploading a file of more than %d MiB", maxWholeWrite>>20)).Instead("upload it in parts, and join them with `cat` in the sandbox")
	}
	return s.write(ctx, file, whole, false)
}
