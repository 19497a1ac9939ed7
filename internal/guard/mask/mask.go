// Package mask reads masked-dirs, the project folders that a sandbox replaces with volumes of its own.
package mask

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/project"
)

// MaxDirs bounds the list, since each mask is a volume and a mount.
const MaxDirs = 500

const fileName = project.ConfigDirName + "/" + project.MaskedDirsFile

// Dirs returns the masked folders as clean, sorted paths below the project's root.
// A folder inside another mask is left out, being masked already.
func Dirs(cfg project.Config) ([]string, error) {
	lines := textfile.Lines(cfg.Text(project.MaskedDirsFile))
	if len(lines) > MaxDirs {
		return nil, fmt.Errorf("%s lists %d folders, and the limit is %d; shorten it", fileName, len(lines), MaxDirs)
	}
	var dirs []string
	for _, line := range lines {
		dir, err := clean(line.Text)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %q %w", fileName, line.Number, line.Text, err)
		}
		dirs = append(dirs, dir)
	}
	slices.Sort(dirs)
	var outer []string
	for _, dir := range dirs {
		if !covers(outer, dir) {
			outer = append(outer, dir)
		}
	}
	return outer, nil
}

func clean(line string) (string, error) {
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
	dir := path.Clean(strings.TrimSpace(line))
	parts := strings.Split(strings.ToLower(dir), "/")
	switch {
	case path.IsAbs(dir) || parts[0] == ".." || parts[0] == "~":
		return "", errors.New("leaves the project; write a path from the project's root, such as web/node_modules")
	case dir == ".":
		return "", errors.New("is the whole project; name a folder in it")
	case slices.Contains(parts, ".git") || parts[0] == project.ConfigDirName:
		return "", errors.New("cannot be masked, since the sandbox needs it; delete the line")
	case strings.ContainsAny(dir, "*?"):
		return "", errors.New("is a pattern; list each folder on a line of its own")
	case strings.Contains(dir, `\`):
		return "", errors.New("has a backslash; separate folders with /")
	case strings.ContainsFunc(dir, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }):
		return "", errors.New("is not readable text; save the file as UTF-8")
	}
	return dir, nil
}

// covers reports whether dir is one of masks or lies inside one.
func covers(masks []string, dir string) bool {
	return slices.ContainsFunc(masks, func(mask string) bool { return hostpath.Contains("/"+mask, "/"+dir) })
}
