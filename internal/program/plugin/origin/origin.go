// Package origin says where a plugin comes from, and reads it from there.
package origin

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template/catalog"
)

// Type is a kind of source.
type Type string

// The kinds of source.
const (
	Local Type = "local"
	Link  Type = "link"
	Git   Type = "git"
)

// Source is a folder on this machine, or one in a repository.
type Source struct {
	Type   Type   `json:"type"`
	Path   string `json:"path,omitempty"`
	URL    string `json:"url,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	Subdir string `json:"subdir,omitempty"`
}

func (s Source) String() string {
	if s.Type != Git {
		return s.Path
	}
	return strings.TrimSuffix(strings.TrimSuffix(s.URL+"//"+s.Subdir, "//")+"@"+s.Ref, "@")
}

// SamePlace reports whether two sources are the same folder, in whatever version.
func (s Source) SamePlace(other Source) bool {
	repository := func(s Source) string { return strings.TrimSuffix(strings.TrimSuffix(s.URL, "/"), ".git") }
	return s.Path == other.Path && repository(s) == repository(other) && s.Subdir == other.Subdir
}

// IsPinned reports whether the ref is a whole commit id, which nobody can move.
func (s Source) IsPinned() bool { return IsHex(s.Ref, 40) }

// IsHex reports whether text is so many hexadecimal digits.
func IsHex(text string, digits int) bool {
	return len(text) == digits && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// Parse reads a source as the user wrote it, with the values of --ref and --subdir. A folder that exists comes first.
func Parse(text, ref, subdir string) (Source, error) {
	if info, err := os.Stat(text); err == nil && info.IsDir() {
		return folder(text, ref, subdir)
	}
	s, err := repository(strings.TrimPrefix(text, "git+"))
	if err != nil {
		return s, err
	}
	if subdir = cleanSubdir(subdir); differ(s.Ref, ref) || differ(s.Subdir, subdir) {
		return s, provider.Invalid("the source and --ref or --subdir disagree", "give each only once")
	}
	s.Ref, s.Subdir = cmp.Or(s.Ref, ref), cmp.Or(s.Subdir, subdir)
	return s, nil
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

func cleanSubdir(subdir string) string {
	if subdir = strings.TrimPrefix(strings.TrimSuffix(subdir, "/"), "./"); subdir == "." {
		return ""
	}
	return subdir
}

func checkSubdir(subdir string) error {
	if err := tree.CheckPath(subdir); err != nil && subdir != "" {
		return &provider.Error{Code: provider.CodeInstall, Message: "the subfolder " + err.Error(), Suggestion: "name a folder inside the source"}
	}
	return nil
}

func folder(dir, ref, subdir string) (Source, error) {
	if ref != "" {
		return Source{}, provider.Invalid("--ref is for a git source, and "+dir+" is a folder", "leave it out, or write the repository as a file:// address")
	}
	subdir = cleanSubdir(subdir)
	if err := checkSubdir(subdir); err != nil {
		return Source{}, err
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	dir = filepath.Join(dir, subdir)
	if resolved, _ := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
		err = fmt.Errorf("%s is missing or behind a link; check --subdir", dir)
	}
	return Source{Type: Local, Path: dir}, provider.WithCode(provider.CodeInstall, err)
}

func repository(text string) (Source, error) {
	if head, path, found := splitAddress(text); found {
		path, ref, _ := strings.Cut(path, "@")
		path, subdir, _ := strings.Cut(path, "//")
		return Source{Type: Git, URL: head + path, Ref: ref, Subdir: cleanSubdir(subdir)}, nil
	}
	place, err := catalog.ParsePlace(text)
	if _, statErr := os.Lstat(text); err != nil || statErr == nil || text[0] == '.' {
		return Source{}, &provider.Error{
			Code: provider.CodeInstall, Message: fmt.Sprintf("%q is neither a folder nor a git source", text),
			Suggestion: "give a folder, owner/repo//subdir@ref on GitHub, or an https:// or ssh:// address",
		}
	}
	return Source{Type: Git, URL: "https://github.com/" + place.Owner + "/" + place.Repository + ".git", Ref: place.Ref, Subdir: place.Subdir}, nil
}

// splitAddress parts an address where its path begins, since @ and // mean other things before that.
func splitAddress(text string) (head, path string, found bool) {
	before, rest, hasColon := strings.Cut(text, ":")
	switch {
	case !hasColon || strings.Contains(before, "/"):
		return "", "", false
	case strings.HasPrefix(rest, "//"):
		host, path, _ := strings.Cut(rest[2:], "/")
		return before + "://" + host + "/", path, true
	case strings.Contains(before, "@"):
		return before + ":", rest, true
	}
	// Remote refuses a helper's address, or one with a password, and does not repeat it.
	return text, "", strings.HasPrefix(rest, ":") || strings.Contains(rest, "@")
}
