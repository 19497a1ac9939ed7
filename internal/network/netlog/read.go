package netlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/fsnotify/fsnotify"
)

// Reader reads a log while supervisors write and rotate it.
type Reader struct {
	log     Log
	file    *os.File
	partial []byte
}

// Open returns what the log holds, one entry per connection in the order they
// began, and a reader for what comes after.
func (l Log) Open() ([]Entry, *Reader, error) {
	older, err := os.ReadFile(l.older())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	file, err := l.open(os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	reader := &Reader{log: l, file: file}
	entries, err := reader.next()
	if err != nil {
		return nil, nil, errors.Join(err, reader.Close())
	}
	return latest(append(decode(older), entries...)), reader, nil
}

// Close releases the file.
func (r *Reader) Close() error { return r.file.Close() }

// Follow shows each new entry until ctx ends.
func (r *Reader) Follow(ctx context.Context, show func(Entry) error) error {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		err = watcher.Add(r.log.dir())
	}
	if err != nil {
		return fmt.Errorf("cannot watch %s: %w", r.log, err)
	}
	for {
		entries, err := r.next()
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := show(entry); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-watcher.Events:
		case <-watcher.Errors: // Events were lost, and the next read catches up.
		}
	}
}

// next returns the entries added since the last call.
func (r *Reader) next() ([]Entry, error) {
	// Looking first and reading second loses nothing to a rotation in between.
	rotated := r.rotated()
	added, err := io.ReadAll(r.file)
	if err != nil {
		return nil, err
	}
	r.partial = append(r.partial, added...)
	end := bytes.LastIndexByte(r.partial, '\n') + 1
	entries := decode(r.partial[:end])
	r.partial = bytes.Clone(r.partial[end:])
	if !rotated {
		return entries, nil
	}
	file, err := r.log.open(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	_ = r.file.Close()
	r.file, r.partial = file, nil
	newer, err := r.next()
	return append(entries, newer...), err
}

func (r *Reader) rotated() bool {
	named, err := os.Stat(string(r.log))
	opened, openedErr := r.file.Stat()
	return err == nil && openedErr == nil && !os.SameFile(named, opened)
}

// decode skips a line that a full disk or a crash cut short.
func decode(lines []byte) []Entry {
	var entries []Entry
	for line := range bytes.Lines(lines) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

func latest(entries []Entry) []Entry {
	type connection struct {
		sandbox string
		id      uint64
		began   int64
	}
	kept := []Entry{}
	index := map[connection]int{}
	for _, entry := range entries {
		key := connection{entry.Sandbox, entry.ID, entry.Time.UnixNano()}
		if i, seen := index[key]; !seen {
			index[key], kept = len(kept), append(kept, entry)
		} else if kept[i].Open {
			kept[i] = entry
		}
	}
	slices.SortStableFunc(kept, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	return kept
}
