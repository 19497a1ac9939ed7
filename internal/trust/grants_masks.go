package trust

import (
	"path"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/textfile"
)

// unmasked names what the sandbox sees after the change, and did not before.
func unmasked(before, after *Definition) []string {
	var grants []string
	for _, dir := range without(maskedDirs(before), maskedDirs(after)) {
		grants = append(grants, "the sandbox can read and write the host's copy of "+dir+" (no longer in "+project.MaskedDirsFile+")")
	}
	return grants
}

func maskedDirs(d *Definition) []string {
	var dirs []string
	for _, line := range textfile.Lines(d.Config.Text(project.MaskedDirsFile)) {
		dirs = append(dirs, path.Clean(strings.TrimPrefix(line.Text, "/")))
	}
	return dirs
}
