// Package statcache keeps a result for as long as the files that it came from look unchanged.
package statcache

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

// Stamp changes whenever a file does. It includes the change time, which no
// program can set back. A missing file has the empty stamp.
type Stamp string

// Of stamps the file at path, following links.
func Of(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return OfInfo(info)
}

// OfInfo stamps a file that has been looked at already.
func OfInfo(info fs.FileInfo) Stamp {
	stat := info.Sys().(*syscall.Stat_t)
	changed := changeTime(stat)
	return Stamp(fmt.Sprintf("%x.%x.%x", stat.Ino, stat.Size, changed.Nano()))
}

// Sources are the files that a result came from, by path.
type Sources map[string]Stamp

// Add stamps files. Call it before reading them.
func (s Sources) Add(paths ...string) {
	for _, path := range paths {
		if _, known := s[path]; !known {
			s[path] = Of(path)
		}
	}
}

// Unchanged reports whether every file still has its stamp.
func (s Sources) Unchanged() bool {
	for path, stamp := range s {
		if Of(path) != stamp {
			return false
		}
	}
	return true
}

type record[T any] struct {
	Key     string
	Sources Sources
	Value   T
}

// Load returns the value in file, and whether it is current: stored under key, with its sources unchanged.
func Load[T any](file, key string) (value T, current bool) {
	var stored record[T]
	if statefile.ReadJSON(file, &stored) != nil {
		return value, false
	}
	return stored.Value, stored.Key == key && stored.Sources.Unchanged()
}

// Store keeps a value in file.
func Store[T any](file, key string, sources Sources, value T) error {
	data, err := json.Marshal(record[T]{key, sources, value})
	if err != nil {
		return err
	}
	return statefile.WriteCache(file, data) // a file that was cut short does not parse
}
