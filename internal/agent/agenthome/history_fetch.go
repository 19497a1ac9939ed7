package agenthome

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/agent/agenthome/transcript"
	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/plainfile"
	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// fetchHistory gives the sandbox the lines that the host's agent has written.
func (h *home) fetchHistory(level thoroughness) {
	host, err := h.openHostHistory(false)
	if err != nil {
		if !nofollow.IsGone(err) {
			h.failed("read the host's history", err)
		}
		return
	}
	defer host.Close()
	known, onHost := h.pairs.load(), map[string]bool{}
	for _, name := range h.ownTranscripts(host) {
		onHost[name] = true
		altered := level != glancing && known[name].Sandbox.Size > 0 && stamp(h.sandbox, h.inSandbox(name)) != known[name].Sandbox.Stamp
		if altered || statcache.Of(host.Name()+"/"+name) != known[name].Host.Stamp {
			if err := h.fetch(host, name); !nofollow.IsGone(err) {
				h.failed("copy "+filepath.Join(host.Name(), name)+" to the sandbox", err)
			}
		}
	}
	for name, marks := range known {
		// What the user deleted or archived on the host goes inside too, unless it has gone on there.
		if !onHost[name] && marks.Host.Size > 0 && stamp(host, name) == "" && stamp(h.sandbox, h.inSandbox(name)) == marks.Sandbox.Stamp {
			_ = h.sandbox.Remove(h.inSandbox(name))
			h.pairs.forget(name)
		}
	}
	h.failed("record what was copied", errors.Join(h.pairs.save(), h.index.save()))
}

func (h *home) fetch(host *os.Root, name string) error {
	source, info, err := plainfile.Open(host.OpenFile, name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	if cwd, err := h.format().Directory(source); err != nil {
		return err
	} else if !h.format().Owns(cwd) {
		h.pairs.set(name, pair{Host: transcript.Mark{Stamp: statcache.OfInfo(info)}})
		return nil
	}
	marks := h.pairs.value[name]
	from, to := transcript.Copy{File: source, Mark: marks.Host}, transcript.Copy{Mark: marks.Sandbox}
	if marks.Host.Size > 0 && !from.Grown() && stamp(h.sandbox, h.inSandbox(name)) == marks.Sandbox.Stamp {
		// The host's agent rewrote it, and the copy has nothing new.
		_ = h.sandbox.Remove(h.inSandbox(name))
	}
	if err := h.carry(&from, &to, h.sandbox, h.inSandbox(name), info); err != nil {
		return err
	}
	h.pairs.set(name, pair{Host: from.Mark, Sandbox: to.Mark})
	return nil
}
