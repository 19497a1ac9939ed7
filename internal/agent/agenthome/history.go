package agenthome

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/transcript"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
)

const maxTranscript = 4 << 30

// pair holds the marks of both copies of a transcript.
type pair struct{ Host, Sandbox transcript.Mark }

// Transcripts are named by their path below the history folder, which is the same on both sides.

func (h *home) format() transcript.Format {
	return transcript.Format{History: h.agent.History, Project: h.Project.Root}
}

func (h *home) inSandbox(name string) string { return path.Join(h.agent.History.Folder, name) }

func (h *home) isTranscript(name string) bool {
	for _, pattern := range h.agent.History.Files {
		if doublestar.MatchUnvalidated(pattern, name) {
			return true
		}
	}
	return false
}

// mayHoldTranscripts reports whether a folder is on the way to any transcript.
func (h *home) mayHoldTranscripts(dir string) bool {
	depth := strings.Count(dir, "/") + 1
	for _, pattern := range h.agent.History.Files {
		if parts := strings.Split(pattern, "/"); len(parts) > depth && doublestar.MatchUnvalidated(path.Join(parts[:depth]...), dir) {
			return true
		}
	}
	return false
}

// openHostHistory opens the host's history folder, which is made on demand.
func (h *home) openHostHistory(create bool) (*os.Root, error) {
	dir := h.hostPath(h.agent.History.Folder)
	parent, name, err := h.openHost(dir)
	if nofollow.IsGone(err) && create {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			parent, name, err = h.openHost(dir)
		}
	}
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return parent.OpenRoot(name)
}

func (h *home) recordedDirectory(root *os.Root, name string) (string, error) {
	file, _, err := plainfile.Open(root.OpenFile, name, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return h.format().Directory(file)
}

// carry opens the receiving copy and appends to it. Agents sort conversations by time, so that goes along.
func (h *home) carry(from, to *transcript.Copy, root *os.Root, name string, source fs.FileInfo) (err error) {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	var target fs.FileInfo
	if to.File, target, err = plainfile.Open(root.OpenFile, name, os.O_RDWR|os.O_APPEND|os.O_CREATE); err != nil {
		return err
	}
	defer to.Close()
	if target.Size() > maxTranscript {
		return fmt.Errorf("its copy is larger than %d GiB", maxTranscript>>30)
	}
	carried, err := h.format().Carry(from, to)
	if when := source.ModTime(); err == nil && carried > 0 && when.Before(time.Now()) && (target.Size() == 0 || when.After(target.ModTime())) {
		if err = root.Chtimes(name, when, when); err == nil {
			err = to.Restamp()
		}
	}
	return err
}
