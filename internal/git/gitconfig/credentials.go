package gitconfig

import "strings"

// MayHoldCredentials reports whether a config's text needs filtering before a sandbox sees it.
// It runs no process, so it suits any number of repositories, and errs towards yes.
func MayHoldCredentials(content string) bool {
	if withoutUserInfo(content) != content {
		return true
	}
	for line := range strings.Lines(strings.ToLower(content)) {
		if header, isHeader := strings.CutPrefix(strings.TrimLeft(line, " \t\ufeff"), "["); isHeader {
			if isSecret(header[:max(0, strings.IndexAny(header, ` ."]`))], "") {
				return true
			}
			_, line, _ = strings.Cut(header, "]") // a setting may follow on the same line
		}
		if name, _, isSetting := strings.Cut(line, "="); isSetting && isSecret("", strings.TrimSpace(name)) {
			return true
		}
	}
	return false
}
