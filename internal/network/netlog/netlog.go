// Package netlog keeps the record of a project's outbound connections.
package netlog

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentbox-cli/agentbox/internal/state"
)

// maxSize bounds the log, and the one older file that is kept beside it.
const maxSize = 4 << 20

// Result is what became of a connection.
type Result string

// The results.
const (
	Allowed Result = "allowed"
	Refused Result = "refused"
	// Failed means that the policy allowed it and the host could not be reached.
	Failed Result = "failed"
)

// Entry describes one connection. It holds nothing of what was sent.
type Entry struct {
	// Time is when the connection began.
	Time    time.Time `json:"time"`
	Sandbox string    `json:"sandbox"`
	// ID numbers the connections of a sandbox.
	ID     uint64 `json:"id"`
	Host   string `json:"host"`
	Port   uint16 `json:"port"`
	Result Result `json:"result"`
	Reason string `json:"reason,omitempty"`
	// Open marks a connection that had not ended. A later entry with its ID has the totals.
	Open     bool  `json:"open"`
	Sent     int64 `json:"bytes_sent"`
	Received int64 `json:"bytes_received"`
}

// Log is a file with one JSON entry a line, shared by the project's supervisors.
type Log string

// Of returns a project's log.
func Of(dir state.ProjectDir) Log { return Log(dir.Path("network-log", "current")) }

func (l Log) dir() string   { return filepath.Dir(string(l)) }
func (l Log) older() string { return filepath.Join(l.dir(), "older") }

// Append adds an entry.
func (l Log) Append(entry Entry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	file, err := l.open(os.O_WRONLY | os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(append(line, '\n')); err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || info.Size() < maxSize {
		return err
	}
	return l.rotate()
}

func (l Log) open(flag int) (*os.File, error) {
	if err := os.MkdirAll(l.dir(), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(string(l), flag|os.O_CREATE, 0o600)
}

func (l Log) rotate() error {
	lock := flock.New(string(l) + ".lock")
	if held, err := lock.TryLock(); !held {
		return err
	}
	defer lock.Close()
	// Another writer may have rotated it meanwhile.
	if info, err := os.Stat(string(l)); err == nil && info.Size() >= maxSize {
		return os.Rename(string(l), l.older())
	}
	return nil
}
