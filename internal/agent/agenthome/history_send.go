package agenthome

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/transcript"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// sendHistory gives the host the lines that sandboxes have written.
func (h *home) sendHistory() {
	known, budget := h.pairs.load(), maxEntries
	var visit func(dir string)
	visit = func(dir string) {
		entries, err := list(h.sandbox, h.inSandbox(dir))
		if budget -= len(entries); !nofollow.IsGone(err) {
			h.failed("read the sandbox's history", err)
		}
		for _, entry := range entries {
			switch name := path.Join(dir, entry.Name()); {
			case entry.IsDir() && budget > 0 && h.mayHoldTranscripts(name):
				visit(name)
			case entry.Mode().IsRegular() && statcache.OfInfo(entry) != known[name].Sandbox.Stamp && h.isTranscript(name):
				h.failed("copy ~/"+h.inSandbox(name)+" from the sandbox to the host", h.send(name))
			}
		}
	}
	visit(".")
	h.failed("record what was copied", h.pairs.save())
}

func (h *home) send(name string) error {
	source, info, err := plainfile.Open(h.sandbox.OpenFile, h.inSandbox(name), os.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	if info.Size() > maxTranscript {
		return fmt.Errorf("it is larger than %d GiB", maxTranscript>>30)
	}
	marks := h.pairs.value[name]
	cwd, err := h.format().Directory(source)
	if err != nil || cwd == "" {
		return err
	}
	if !h.format().Owns(cwd) || !h.filedUnder(cwd, name) {
		// A conversation that was started in the sandbox's /tmp, say, is not the project's.
		h.pairs.set(name, pair{Sandbox: transcript.Mark{Stamp: statcache.OfInfo(info)}})
		return nil
	}
	host, err := h.openHostHistory(true)
	if err != nil {
		return err
	}
	defer host.Close()
	if theirs, err := h.recordedDirectory(host, name); theirs != "" && !h.format().Owns(theirs) {
		return errors.New("the host has another project's conversation of that name")
	} else if err != nil && !nofollow.IsGone(err) {
		return err
	}
	from, to := transcript.Copy{File: source, Mark: marks.Sandbox}, transcript.Copy{Mark: marks.Host}
	if err := h.carry(&from, &to, host, name, info); err != nil {
		return err
	}
	h.pairs.set(name, pair{Host: to.Mark, Sandbox: from.Mark})
	return nil
}

// filedUnder reports whether a transcript is in the folder for cwd, and that folder is no neighbour's:
// api/v2 and api-v2 have the same one, and the host's agent would take it for a conversation of api-v2.
func (h *home) filedUnder(cwd, name string) bool {
	key := h.agent.History.Key
	folder, _, _ := strings.Cut(name, "/")
	if key == "" || key.Names(h.Project.Root, folder) {
		return true
	}
	parent := filepath.Dir(h.Project.Root)
	neighbours, _ := os.ReadDir(parent)
	for _, entry := range neighbours {
		dir := filepath.Join(parent, entry.Name())
		if len(dir) > len(h.Project.Root) && !entry.Type().IsRegular() && key.Within(dir)(folder) {
			h.note("conversations in %s stay in the sandbox, because %s files them in one place with those in %s", ui.OneLine(cwd), h.agent.Name, dir)
			return false
		}
	}
	// An agent that moves to a worktree below its start takes the transcript along.
	return key.Within(cwd)(folder)
}
