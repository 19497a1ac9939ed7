package agenthome

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
)

// settleTime is longer than a tick of the clock that stamps files. Within one tick, a second change leaves the same stamp.
const settleTime = 20 * time.Millisecond

// scanned is a folder of the host's history. While its stamp holds, it is not read again.
type scanned struct {
	Stamp   statcache.Stamp
	Folders []string `json:",omitempty"`
	// Own and Foreign are the transcripts of this project and of others.
	Own     []string `json:",omitempty"`
	Foreign []string `json:",omitempty"`
}

// ownTranscripts lists the project's transcripts on the host. Each file's head is read once, ever.
func (h *home) ownTranscripts(host *os.Root) []string {
	known := h.index.load()
	var own []string
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		info, err := os.Stat(host.Name() + "/" + dir)
		if err != nil {
			continue
		}
		folder := known[dir]
		if folder.Stamp != statcache.OfInfo(info) {
			folder = h.scan(host, dir, info, folder)
			h.index.set(dir, folder)
		}
		own, queue = append(own, folder.Own...), append(queue, folder.Folders...)
	}
	return own
}

func (h *home) scan(host *os.Root, dir string, info fs.FileInfo, before scanned) scanned {
	var folder scanned
	entries, err := list(host, dir)
	h.failed("read the host's history", err)
	complete := err == nil && time.Since(info.ModTime()) > settleTime
	mayBeOwn := h.agent.History.Key.Within(h.Project.Root)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.IsDir() && h.mayHoldTranscripts(name) && (dir != "." || h.agent.History.Key == "" || mayBeOwn(name)) {
			folder.Folders = append(folder.Folders, name)
		}
		if !entry.Mode().IsRegular() || !h.isTranscript(name) {
			continue
		}
		_, isOwn := slices.BinarySearch(before.Own, name)
		_, isForeign := slices.BinarySearch(before.Foreign, entry.Name())
		if !isOwn && !isForeign {
			// One that names no directory yet counts as own here: fetch looks again whenever it changes.
			cwd, _ := h.recordedDirectory(host, name)
			isOwn = cwd == "" || h.format().Owns(cwd)
		}
		if isOwn {
			folder.Own = append(folder.Own, name)
		} else {
			folder.Foreign = append(folder.Foreign, entry.Name())
		}
	}
	if complete {
		folder.Stamp = statcache.OfInfo(info)
	}
	return folder
}
