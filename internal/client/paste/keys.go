package paste

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"
)

// isCtrlV knows the key's three encodings: the plain one, xterm's modifyOtherKeys, and kitty's
// CSI code:shifted:base ; modifiers:event u, which agents turn on where the terminal has it.
func isCtrlV(key []byte) bool {
	const (
		v       = "118"
		control = 4
		locks   = 64 | 128
	)
	if string(key) == "\x16" || string(key) == "\x1b[27;5;118~" {
		return true
	}
	if !bytes.HasPrefix(key, []byte("\x1b[")) || !bytes.HasSuffix(key, []byte("u")) {
		return false
	}
	codeField, modifierField, _ := strings.Cut(string(key[2:len(key)-1]), ";")
	codes := strings.Split(codeField, ":")
	code, err := strconv.Atoi(codes[0])
	// On a layout with no Latin letters, the key's place counts.
	isV := codes[0] == v || err == nil && code > 127 && len(codes) == 3 && codes[2] == v
	modifiers, err := strconv.Atoi(strings.TrimSuffix(modifierField, ":1"))
	return isV && err == nil && (modifiers-1)&^locks == control
}

// NamesImage reports whether a path has an image's extension.
func NamesImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
}

// mayBePaths reports whether text could be, or grow into, the paths of dropped files.
func mayBePaths(text []byte) bool {
	start := bytes.TrimLeft(text, ` '"`)
	return len(text) <= maxPaths &&
		!bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\r' && r != '\n' }) &&
		slices.ContainsFunc([]string{"/", "~/", "file://"}, func(prefix string) bool {
			return strings.HasPrefix(prefix, string(start[:min(len(start), len(prefix))]))
		})
}

func looksLikeImages(text []byte) bool {
	return mayBePaths(text) && NamesImage(string(bytes.TrimRight(text, " '\"\r\n")))
}
