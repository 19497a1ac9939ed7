package checkpoint

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/history/blobs"
	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

const (
	maxAge = 14 * 24 * time.Hour
	// Periodic checkpoints are counted apart, so that a long sandbox cannot push out the others.
	maxPeriodic = 20
	maxKept     = 200

	compactEvery = time.Hour
	maxPacks     = 32
)

// Expire drops old checkpoints, and now and then frees their room.
func (s *Store) Expire(ctx context.Context, now time.Time) error {
	return s.Locked(ctx, func() error {
		log, err := s.Log(ctx)
		if err != nil {
			return err
		}
		kept := log.unexpired(now, s.running())
		if len(kept) < len(log) {
			var data []byte
			for _, c := range kept {
				data = c.appendTo(data)
			}
			if err := statefile.Write(s.path(logFile), data); err != nil {
				return err
			}
		}
		// The lock file's time is that of the last compaction.
		if info, err := os.Stat(s.path("lock")); err != nil || now.Sub(info.ModTime()) < compactEvery && s.blobs.Packs() <= maxPacks {
			return err
		}
		if err := s.compact(kept); err != nil {
			return err
		}
		return os.Chtimes(s.path("lock"), now, now)
	})
}

func (l Log) unexpired(now time.Time, running []int) Log {
	// What `diff` and `undo` use by default stays at any age, and so does the newest id.
	pinned, idle := map[int]bool{l.last().ID: true}, map[int]bool{}
	foundChange := false
	for _, span := range l.spans(running) {
		unchanged := span.End != nil && span.End.Reason == SandboxEnd && span.End.Note == ""
		idle[span.Start.ID] = unchanged && span.End.ID == span.Start.ID+1
		if span.End == nil || span.End.ID == l.last().ID || !foundChange && !unchanged {
			pinned[span.Start.ID] = true
			if span.End != nil {
				pinned[span.End.ID] = true
			}
		}
		foundChange = foundChange || span.End != nil && span.End.Reason == SandboxEnd && !unchanged
	}
	var kept Log
	counts, later := map[bool]int{}, map[Snapshot]bool{}
	dropped := map[int]bool{}
	for _, c := range slices.Backward(l) {
		// A sandbox that changed nothing adds nothing, once a later checkpoint holds the same.
		if c.Reason == SandboxEnd && idle[c.Start] && later[c.Snapshot] {
			start, _ := l.Find(c.Start)
			dropped[c.Start] = later[start.Snapshot]
		}
		periodic := c.Reason == Periodic
		tooMany := periodic && counts[periodic] >= maxPeriodic || counts[periodic] >= maxKept
		if pinned[c.ID] || !dropped[c.Start] && !tooMany && now.Sub(c.Time) <= maxAge {
			kept, later[c.Snapshot] = append(kept, c), true
			counts[periodic]++
		}
	}
	slices.Reverse(kept)
	return kept
}

func (s *Store) compact(kept Log) error {
	x := readIndex(s.path("data", "index"))
	roots := []blobs.ID{x.files.ID, x.outside.ID}
	for _, c := range kept {
		roots = append(roots, c.Files, c.Git)
	}
	live, seen := map[blobs.ID]bool{}, map[Entry]bool{}
	for _, id := range roots {
		if id == (blobs.ID{}) {
			continue
		}
		if err := s.mark(folderOf(id), live, seen); err != nil {
			return err
		}
	}
	return s.blobs.Compact(live)
}

// mark adds all that an entry needs to live. What is missing from the store needs nothing.
func (s *Store) mark(entry Entry, live map[blobs.ID]bool, seen map[Entry]bool) error {
	if !entry.Kind.Held() || seen[entry] || !s.blobs.Has(entry.ID) {
		return nil
	}
	live[entry.ID], seen[entry] = true, true
	chunks, err := s.blobs.Chunks(entry.Content)
	if err != nil {
		return err
	}
	for _, id := range chunks {
		live[id] = true
	}
	children, err := s.List(entry)
	for _, child := range children {
		if err == nil {
			err = s.mark(child.Entry, live, seen)
		}
	}
	return err
}
