package epp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// quietTime is how long a command waits for its stdin before it says so.
	quietTime = time.Second
	// maxInput bounds piped input, which travels in one message.
	maxInput = 4 << 20

	uploadInstead = "upload the input as a file, and have the command read that"
)

// pipe holds a command back until its piped input is known.
//
// EPP cannot end a running process's stdin, so input goes whole with exec.run. A plugin may ignore it there,
// so it is tested first: a command that ran on no input by mistake could empty a file.
type pipe struct {
	attached atomic.Bool
	// hasData takes one answer, until tooLate is closed for a command that nobody feeds.
	hasData chan bool
	tooLate chan struct{}
	whole   chan []byte
}

func newPipe() *pipe {
	return &pipe{hasData: make(chan bool), tooLate: make(chan struct{}), whole: make(chan []byte, 1)}
}

func (c *command) runPiped() (int, error) {
	hasData, err := c.awaitInput()
	close(c.pipe.tooLate)
	switch {
	case err != nil:
		return 0, err
	case hasData:
		return c.runOnInput()
	case !c.box.client.has(provider.FeatureStream):
		return c.runWhole(nil)
	}
	if err := c.start(c.life); err != nil {
		return 0, err
	}
	return c.follow()
}

// awaitInput waits for the first byte or the end. A slow writer looks like a stdin that was left open, so neither is taken for empty.
func (c *command) awaitInput() (hasData bool, err error) {
	quiet, limit := time.After(quietTime), time.After(quietTime+c.request.Timeout)
	for {
		select {
		case hasData = <-c.pipe.hasData:
			return hasData, nil
		case <-c.life.Done():
			return false, c.life.Err()
		case <-quiet:
			if !c.pipe.attached.Load() {
				return false, nil
			}
			c.box.client.notice("needs all of a command's input first, so agentbox waits for stdin; add </dev/null if there is none")
		case <-limit:
			return false, endlessInput()
		}
	}
}

func endlessInput() error {
	return provider.Unsupported("input that does not end").Instead("add </dev/null if the command needs none, or " + uploadInstead)
}

func (c *command) runOnInput() (int, error) {
	const sample, allowed = "agentbox", 5 * time.Second
	test := &command{box: c.box, request: wire.Exec{Argv: []string{"cat"}, Timeout: allowed}}
	in := test.params()
	in["stdin"] = sample
	echo, err := c.box.run(c.life, in, allowed)
	if err == nil && !strings.HasPrefix(string(echo.Stdout), sample) ||
		provider.Is(err, provider.CodeUnsupported, provider.CodeNoAnswer, provider.CodeTimeout) || refusedWith(err, rpcNoMethod, rpcBadValue) {
		return 0, provider.NoStdin()
	} else if err != nil {
		return 0, err
	}
	select {
	case whole := <-c.pipe.whole:
		return c.runWhole(whole)
	case <-c.life.Done():
		return 0, c.life.Err()
	case <-time.After(c.request.Timeout):
		return 0, endlessInput()
	}
}

// fill ends the command if it fails, so that none runs on a part of its input.
func (c *command) fill(data io.Reader) (err error) {
	defer func() {
		if err != nil {
			c.interrupt(err)
		}
	}()
	c.pipe.attached.Store(true)
	buffered := bufio.NewReader(data)
	first, _ := buffered.Peek(1)
	select {
	case c.pipe.hasData <- len(first) > 0:
	case <-c.life.Done():
		return nil
	case <-c.pipe.tooLate:
		if len(first) > 0 {
			return provider.Unsupported("input that comes after the command has started").Instead("save the input in a file first, and redirect from that")
		}
	}
	if len(first) == 0 {
		return nil
	}
	whole, err := readText(buffered)
	if err != nil {
		return err
	}
	c.pipe.whole <- whole
	return nil
}

func readText(data io.Reader) ([]byte, error) {
	whole, err := io.ReadAll(io.LimitReader(data, maxInput+1))
	if err == nil && (len(whole) > maxInput || !utf8.Valid(whole)) {
		err = provider.Unsupported(fmt.Sprintf("input that is not text of at most %d MiB", maxInput>>20)).Instead(uploadInstead)
	}
	return whole, err
}

func (s *sandbox) Input(ctx context.Context, request wire.Input, data io.Reader) error {
	switch c := s.command(request.PID); {
	case c != nil && c.isTerminal:
		return eachRead(data, func(keys []byte) error { return c.terminalCall(ctx, "pty.write", params{"data_b64": keys}) })
	case c == nil && !request.KeepOpen:
		// A quick command may end before it is fed, and that is no refusal of its input.
		return wire.ErrNoProcess
	case c == nil || c.request.Keep || request.KeepOpen:
		return s.sendText(ctx, request, data)
	case c.pipe != nil:
		return c.fill(data)
	default:
		return c.watchKeys(data)
	}
}

func (s *sandbox) sendText(ctx context.Context, request wire.Input, data io.Reader) error {
	if !request.KeepOpen {
		return provider.Unsupported("closing a running command's stdin").Instead(uploadInstead)
	}
	whole, err := readText(data)
	if err != nil {
		return err
	}
	return s.processCall(ctx, request.PID, "process.stdin", params{"data": string(whole)})
}

// watchKeys does what is left of a terminal's work for a command that has none: Ctrl-C interrupts it.
func (c *command) watchKeys(keys io.Reader) error {
	const controlC = 3
	told := false
	return eachRead(keys, func(typed []byte) error {
		if c.rawKeys() && bytes.IndexByte(typed, controlC) >= 0 {
			_ = c.signal(syscall.SIGINT) // it gives the command up if it fails
		} else if !told {
			told = true
			c.print([]byte("agentbox: what you type does not reach a command that a plugin runs; Ctrl-C ends it\n"), true)
		}
		return nil
	})
}

func eachRead(from io.Reader, take func([]byte) error) error {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if n > 0 {
			if err := take(buffer[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
