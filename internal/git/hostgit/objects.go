package hostgit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
)

const maxObjectSize = 16 << 20

// Objects reads a repository's objects through one process.
type Objects struct {
	requests io.Writer
	replies  *bufio.Reader
	close    func()
}

// OpenObjects starts reading the repository at dir.
func OpenObjects(ctx context.Context, dir string) (*Objects, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	cmd := command(ctx, dir, "cat-file", "--batch")
	requests, inErr := cmd.StdinPipe()
	replies, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		cancel()
		return nil, err
	}
	return &Objects{requests, bufio.NewReader(replies), func() { cancel(); _ = cmd.Wait() }}, nil
}

// Read returns an object only if its content has that name. Git does not check
// this, and a sandbox can write any content under any name.
func (o *Objects) Read(kind string, id ObjectID) ([]byte, bool) {
	if _, err := fmt.Fprintln(o.requests, id); err != nil {
		return nil, false
	}
	header, _ := o.replies.ReadString('\n')
	var name, storedKind string
	var size int
	if _, err := fmt.Sscan(header, &name, &storedKind, &size); err != nil {
		return nil, false
	}
	if size < 0 || size > maxObjectSize {
		_, _ = o.replies.Discard(size + 1)
		return nil, false
	}
	content := make([]byte, size+1)
	_, err := io.ReadFull(o.replies, content)
	return content[:size], err == nil && id.Names(kind, content[:size])
}

// Close ends the process.
func (o *Objects) Close() { o.close() }
