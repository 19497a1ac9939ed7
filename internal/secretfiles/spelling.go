package secretfiles

import (
	"os"
	"path/filepath"
	"strings"
)

// maxSpellings is enough for a name of eight letters, such as .env.local.
const maxSpellings = 256

// spellings returns the paths that open a file, and whether those are all.
//
// A virtual machine's share of a folder that ignores letter case treats each
// spelling of a name as a file of its own, so each needs its own cover.
func spellings(path string) (paths []string, all bool) {
	dir, name := filepath.Split(path)
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	// A share may number each spelling's inode apart, so any answer for a name that is not listed counts.
	if _, err := os.Lstat(dir + other); other == name || err != nil || listed(dir, other) {
		return []string{path}, true
	}
	paths = []string{path}
	for i := len(dir); i < len(path); i++ {
		const caseBit = 'a' - 'A'
		if letter := path[i] | caseBit; letter < 'a' || letter > 'z' {
			continue
		}
		if len(paths) == maxSpellings {
			return []string{path, dir + other}, false
		}
		for _, spelling := range paths {
			paths = append(paths, spelling[:i]+string(spelling[i]^caseBit)+spelling[i+1:])
		}
	}
	return paths, true
}

func listed(dir, name string) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() == name {
			return true
		}
	}
	return false
}
