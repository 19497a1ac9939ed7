package tree

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
)

// The limits of a plugin.
const (
	MaxFiles    = 2000
	MaxFileSize = 10 << 20
	MaxSize     = 50 << 20

	// Empty folders are not copied, but walking them takes time.
	maxFolders = 10 * MaxFiles
	maxPath    = 1024
)

// Refusal says why a file cannot be part of a plugin.
type Refusal struct{ Path, Reason string }

func (r Refusal) Error() string { return fmt.Sprintf("%.200q %s", r.Path, r.Reason) }

// The reasons that folders and repositories share.
const (
	isLink    = "is a symbolic link"
	isSpecial = "is not a regular file"
)

// rules admits a source's files one by one, before their content is read.
type rules struct {
	files int
	size  int64
	// spellings maps each file and folder, in lower case, to how it was first written.
	spellings map[string]string
}

// isLeftOut reports whether a path is, or lies in, one of the things that are never copied.
func isLeftOut(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return top == gitName || top == ReceiptName
}

func (r *rules) admit(file string, size int64) error {
	r.files++
	r.size += size
	switch {
	case r.files > MaxFiles:
		return Refusal{file, fmt.Sprintf("is one more than the %d files that a plugin may have", MaxFiles)}
	case size > MaxFileSize:
		return Refusal{file, fmt.Sprintf("is larger than the %d MiB that a file may have", MaxFileSize>>20)}
	case r.size > MaxSize:
		return Refusal{file, fmt.Sprintf("takes the plugin past the %d MiB that it may have in all", MaxSize>>20)}
	}
	if err := CheckPath(file); err != nil {
		return err
	}
	if err := checkTop(file); err != nil {
		return err
	}
	return r.claim(file)
}

// claim refuses what would be one name on macOS.
func (r *rules) claim(file string) error {
	if r.spellings == nil {
		r.spellings = map[string]string{}
	}
	for name := file; name != "."; name = path.Dir(name) {
		first, taken := r.spellings[strings.ToLower(name)]
		if taken && (first != name || name == file) {
			return Refusal{name, fmt.Sprintf("clashes with %q where case does not count", first)}
		}
		r.spellings[strings.ToLower(name)] = name
	}
	return nil
}

func checkTop(file string) error {
	switch top, _, _ := strings.Cut(file, "/"); strings.ToLower(top) {
	case DataName:
		return Refusal{top, "at the top is reserved for what the plugin stores: data/"}
	case gitName, ReceiptName:
		return Refusal{top, "is a reserved name where case does not count"}
	}
	return nil
}

// CheckPath refuses a path that leaves the plugin, or that some system cannot hold.
func CheckPath(file string) error {
	switch {
	case len(file) > maxPath:
		return Refusal{file, fmt.Sprintf("is longer than %d bytes", maxPath)}
	case !fs.ValidPath(file) || file == ".":
		return Refusal{file, "is not a relative path in UTF-8 without . and .."}
	case strings.Contains(file, `\`):
		return Refusal{file, "has a backslash"}
	case strings.ContainsFunc(file, unicode.IsControl):
		return Refusal{file, "has a control character"}
	}
	for name := range strings.SplitSeq(file, "/") {
		if strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
			return Refusal{file, "has a name that ends in a dot or a space"}
		} else if isDevice(name) {
			return Refusal{file, "has the name of a Windows device"}
		}
	}
	return nil
}

func isDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	if len(stem) == 4 && stem[3] >= '1' && stem[3] <= '9' {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul"}, stem)
}
