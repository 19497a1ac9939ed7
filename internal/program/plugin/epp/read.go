package epp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// maxLine is the protocol's limit on a line from a plugin.
const maxLine = 8 << 20

var errLongLine = errors.New("a line is too long")

// message is a reply or a notification.
type message struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
	Error          *rpcError
}

// text is a string, or another value in its JSON spelling: plugins give ids as numbers too.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = text(data)
	}
	return nil
}

func (c *conn) read() {
	defer closeAll(c.child.stdout)
	lines := bufio.NewScanner(c.child.stdout)
	lines.Buffer(make([]byte, 64<<10), maxLine+1)
	// Half a line at the end is the mark of a crash, and is reported as one.
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	for lines.Scan() {
		if err := c.receive(bytes.TrimSpace(lines.Bytes())); err != nil {
			c.fail(err)
			return
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		tooLong := c.violation(fmt.Sprintf("printed a line of more than %d MiB, and was stopped", maxLine>>20))
		tooLong.Cause = errLongLine
		c.fail(tooLong)
		return
	}
	c.fail(c.crash())
}

func (c *conn) crash() error {
	problem := "closed its stdout, and was stopped"
	if c.child.exitsWithin(drainTime + time.Second) {
		problem = fmt.Sprintf("ended unexpectedly (%v)", c.child.state)
	}
	c.child.kill()
	if said := c.quoteEnd(string(c.child.stderr.data)); said != "" {
		problem += ": " + said
	}
	return c.fault(provider.CodeProcess, problem, checkIt(c.id))
}

func (c *conn) receive(line []byte) error {
	if len(line) == 0 {
		return nil
	}
	var m message
	if line[0] != '{' || json.Unmarshal(line, &m) != nil {
		garbage := c.violation("printed something that is not JSON-RPC, and was stopped: " + c.quote(string(line)))
		garbage.Suggestion = "tell its author that logs belong on stderr"
		return garbage
	}
	if m.Method != "" {
		return c.notified(m)
	}
	id, _ := strconv.ParseInt(string(m.ID), 10, 64) // 0 is no call's id
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.pending[id]; r != nil {
		delete(c.pending, id)
		if r.stream != nil && m.Error == nil {
			c.adopt(r.stream, m.Result)
		}
		r.reply <- m
	}
	return nil
}
