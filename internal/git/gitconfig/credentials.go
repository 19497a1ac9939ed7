package gitconfig

import "strings"

// MayHoldCredentials reports whether a config's text needs filtering before a sandbox sees it.
// It runs no process, so it suits any number of repositories, and errs towards yes.
func MayHoldCredentials(content string) bool {
	// Quotes and a line's continuation can stand anywhere in a value.
	if joined := strings.NewReplacer("\\\r\n", "", "\\\n", "", `"`, "").Replace(content); withoutUserInfo(joined) != joined {
		return true
	}
	for line := range strings.Lines(strings.ToLower(content)) {
		if header, isHeader := strings.CutPrefix(strings.TrimLeft(line, " \t\r\ufeff"), "["); isHeader {
			// More headers, and a setting, may follow on the same line. Only git can tell what a second ] is.
			if strings.Count(header, "]") > 1 || isSecret(header[:max(0, strings.IndexAny(header, " \t\r.\"]"))], "") {
				return true
			}
			_, line, _ = strings.Cut(header, "]")
		}
		if name, _, isSetting := strings.Cut(line, "="); isSetting && isSecret("", strings.TrimSpace(name)) {
			return true
		}
	}
	return false
}
