package headstart

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
)

// place is where a path leads, and the kind of file there. It is empty if there is none.
type place struct {
	Real string
	Type fs.FileMode
}

// heldFile is the file at a place, kept from passing its identity to a successor.
type heldFile struct {
	place
	info fs.FileInfo
	file *os.File
}

type heldFiles []heldFile

func hold(paths []string) heldFiles {
	held := make(heldFiles, len(paths))
	for i, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		held[i].file = nofollow.Hold(resolved)
		if info, err := os.Lstat(resolved); err == nil {
			held[i].place, held[i].info = place{resolved, info.Mode().Type()}, info
		}
	}
	return held
}

func (h heldFile) isSame(other heldFile) bool {
	return h.place == other.place && os.SameFile(h.info, other.info)
}

func (h heldFiles) places() []place {
	places := make([]place, len(h))
	for i, held := range h {
		places[i] = held.place
	}
	return places
}

// areAt is false if a file is missing: the engine would create it, as root's.
func (h heldFiles) areAt(places []place) bool {
	return slices.Equal(h.places(), places) && !slices.Contains(places, place{})
}

func (h heldFiles) release() {
	for _, held := range h {
		_ = held.file.Close()
	}
}
