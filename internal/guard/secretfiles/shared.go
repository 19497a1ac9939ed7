package secretfiles

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/guard/witness"
)

const (
	// writePatience covers the moment between a write and the kernel's report of it.
	writePatience = 5 * time.Millisecond
	maxLooks      = 20
)

// Author reports whether the running sandbox left a file in this version. When unsure it says no.
type Author func(witness.Version) bool

// share takes out of now the files that hold nothing of the user's. A file that has been hidden stays so.
// With no author, no sandbox runs, and only what was shared before counts.
func (f Finder) share(before memory, now *memory, author Author) {
	patientUntil := time.Now().Add(writePatience)
	now.Hidden = slices.DeleteFunc(now.Hidden, func(s secret) bool {
		if before.held(s) || s.Links > 1 {
			return false
		}
		version, shared := s.ID, slices.Contains(before.Shared, s.ID)
		if !shared && author != nil {
			version, shared = f.vouch(s, author, patientUntil)
		}
		if shared && version.Size > 0 {
			now.Shared = append(now.Shared, version)
		}
		return shared
	})
}

// vouch follows a file that may still be being written, and returns the version that it found harmless.
func (f Finder) vouch(s secret, author Author, patientUntil time.Time) (_ witness.Version, harmless bool) {
	for range maxLooks {
		// An empty file's first write brings another scan.
		if author(s.ID) || s.ID.Size == 0 || f.isCopyOfExample(s) {
			return s.ID, true
		}
		patience := time.Until(patientUntil)
		time.Sleep(patience)
		latest, _ := describe(s.Path, s.Origin)
		if latest.ID == s.ID && patience <= 0 {
			break
		}
		s.ID = latest.ID
	}
	return witness.Version{}, false
}

// isCopyOfExample is true after `cp .env.example .env`, whoever ran it.
func (f Finder) isCopyOfExample(s secret) bool {
	content, info, err := f.read(s.Path)
	if err != nil || len(content) == 0 || witness.VersionOf(info) != s.ID {
		return false
	}
	dir := filepath.Dir(s.Path)
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		path := filepath.Join(dir, entry.Name())
		if !slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext(path)) || f.Patterns.Hides(f.relative(path)) {
			return false
		}
		example, _, err := f.read(path)
		return err == nil && bytes.Equal(example, content)
	})
}
