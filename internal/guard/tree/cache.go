package tree

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
)

// The cache is a run of NUL-ended fields, five for each folder, and then cacheEnd.
// JSON would mangle names that are not UTF-8, and take ten times as long.
const (
	cacheFields = 5
	cacheEnd    = "tree v1"
)

// readCache returns nothing for a missing or damaged cache, which only costs time.
func readCache(path string) map[string]folder {
	data, _ := os.ReadFile(path)
	fields := strings.Split(string(data), "\x00")
	folders := make(map[string]folder, len(fields)/cacheFields)
	if fields[len(fields)-1] != cacheEnd {
		return folders
	}
	for ; len(fields) > cacheFields; fields = fields[cacheFields:] {
		inode, _ := strconv.ParseUint(fields[1], 10, 64)
		changed, _ := strconv.ParseInt(fields[2], 10, 64)
		folders[fields[0]] = folder{stamp: stamp{inode, changed}, files: fields[3], dirs: fields[4]}
	}
	return folders
}

func (t *Tree) save() {
	if !t.unsaved || t.cache == "" {
		return
	}
	var data []byte
	for path, f := range t.folders {
		data = fmt.Appendf(data, "%s\x00%d\x00%d\x00%s\x00%s\x00", path, f.stamp.inode, f.stamp.changed, f.files, f.dirs)
	}
	_ = statefile.WriteCache(t.cache, append(data, cacheEnd...)) // the end marker shows a file that was cut short
}
