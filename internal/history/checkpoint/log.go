package checkpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

const (
	logFile    = "log"
	runningDir = "running"
)

// Reason is why a checkpoint was taken.
type Reason string

// The reasons.
const (
	SandboxStart Reason = "start"
	Periodic     Reason = "periodic"
	SandboxEnd   Reason = "end"
	BeforeUndo   Reason = "undo"
	Manual       Reason = "manual"
)

// Checkpoint is a recorded snapshot.
type Checkpoint struct {
	ID     int       `json:"id"`
	Time   time.Time `json:"time"`
	Reason Reason    `json:"reason"`
	// Start is the first checkpoint of the sandbox that took this one.
	Start int `json:"start,omitempty"`
	// Note is the user's message, or what a sandbox had changed.
	Note string `json:"note,omitempty"`
	// Unswept means that a sandbox was running, so the files that host tools obey were not vetted.
	Unswept bool `json:"unswept,omitempty"`
	Snapshot
	Skipped      []Skipped `json:"skipped,omitempty"`
	SkippedCount int       `json:"skipped_count,omitempty"`
}

// Log is the checkpoints, oldest first.
type Log []Checkpoint

// Log returns the checkpoints, and makes their content readable.
func (s *Store) Log(ctx context.Context) (log Log, err error) {
	err = s.Locked(ctx, func() error {
		data, err := os.ReadFile(s.path(logFile))
		for line := range bytes.Lines(data) {
			var c Checkpoint
			if json.Unmarshal(line, &c) == nil { // a crash can cut a line short
				log = append(log, c)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return log, err
}

// Find returns the checkpoint with this id.
func (l Log) Find(id int) (Checkpoint, error) {
	if i := slices.IndexFunc(l, func(c Checkpoint) bool { return c.ID == id }); i >= 0 {
		return l[i], nil
	}
	return Checkpoint{}, fmt.Errorf("this project has no checkpoint %d; `agentbox checkpoint list` shows those it has", id)
}

func (l Log) last() Checkpoint {
	if len(l) == 0 {
		return Checkpoint{}
	}
	return l[len(l)-1]
}

// Record makes a survey a checkpoint. Call both under one lock.
func (s *Store) Record(ctx context.Context, survey Survey, reason Reason, note string) (Checkpoint, error) {
	c, _, err := s.record(ctx, survey, Checkpoint{Reason: reason, Note: note})
	return c, err
}

// record also returns the previous checkpoint.
func (s *Store) record(ctx context.Context, survey Survey, c Checkpoint) (_, previous Checkpoint, err error) {
	log, err := s.Log(ctx)
	if err != nil {
		return c, previous, err
	}
	c.ID, c.Time, c.Unswept = log.last().ID+1, time.Now().Truncate(time.Second), len(s.running()) > 0
	c.Snapshot, c.Skipped, c.SkippedCount = survey.Snapshot, survey.Skipped, survey.SkippedCount
	if c.Reason == SandboxStart {
		c.Start = c.ID
	}
	file, err := os.OpenFile(s.path(logFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return c, previous, err
	}
	defer file.Close()
	if _, err = file.Write(c.appendTo(nil)); err == nil && (c.Reason == BeforeUndo || c.Reason == Manual) {
		err = errors.Join(file.Sync(), syncDir(s.path("data")), syncDir(s.dir))
	}
	return c, log.last(), err
}

// appendTo puts the line end first, which also ends a line that was cut short.
func (c Checkpoint) appendTo(data []byte) []byte {
	line, _ := json.Marshal(c) // it has no field that can fail
	return append(append(data, '\n'), line...)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// running returns the first checkpoints of the sandboxes that run. Each holds a lock, which the kernel frees if it dies.
func (s *Store) running() (starts []int) {
	entries, _ := os.ReadDir(s.path(runningDir))
	for _, entry := range entries {
		probe := flock.New(s.path(runningDir, entry.Name()))
		if free, _ := probe.TryLock(); free {
			_ = os.Remove(probe.Path())
		} else if id, err := strconv.Atoi(entry.Name()); err == nil {
			starts = append(starts, id)
		}
		_ = probe.Close()
	}
	return starts
}

// Span is the life of one sandbox.
type Span struct {
	Start Checkpoint
	// End is nil if it lasts to the present.
	End *Checkpoint
	// Undone means that an undo ran meanwhile.
	Undone bool
}

// Spans returns the sandboxes, the running ones first, and otherwise the newest.
func (s *Store) Spans(ctx context.Context) (spans []Span, err error) {
	err = s.Locked(ctx, func() error {
		log, err := s.Log(ctx)
		spans = log.spans(s.running())
		return err
	})
	return spans, err
}

func (l Log) spans(running []int) []Span {
	var live, ended []Span
	for i, start := range slices.Backward(l) {
		if start.Reason != SandboxStart {
			continue
		}
		span := Span{Start: start}
		if slices.Contains(running, start.ID) {
			span.Undone = slices.ContainsFunc(l[i:], func(c Checkpoint) bool { return c.Reason == BeforeUndo })
			live = append(live, span)
			continue
		}
		// If its supervisor was killed, the checkpoint after its last one shows what it left.
		end := len(l) - 1
		for end > i && l[end].Start != start.ID {
			end--
		}
		span.Undone = slices.ContainsFunc(l[i:end], func(c Checkpoint) bool { return c.Reason == BeforeUndo })
		if l[end].Reason != SandboxEnd {
			end++
		}
		if end < len(l) {
			span.End = &l[end]
		}
		ended = append(ended, span)
	}
	return append(live, ended...)
}
