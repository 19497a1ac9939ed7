// Package author writes new templates: from a starter, as a copy of another, or with an agent.
package author

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/nofollow"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/program/template"
	"github.com/agentbox-cli/agentbox/templates"
)

const (
	maxFiles = 20_000
	maxBytes = 256 << 20
)

// Files are a template's plain files, by their path in its folder.
type Files map[string]nofollow.File

// Names returns the paths in order.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Starters lists the built-in starters.
func Starters() (names []string) {
	entries, _ := templates.FS.ReadDir(".") // it is embedded
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Starter returns a starter's files.
func Starter(name string) (Files, error) {
	data, err := templates.FS.ReadFile(name + "/" + template.FileName)
	if err != nil {
		return nil, provider.Invalid(fmt.Sprintf("there is no starter %q", name), "choose from "+strings.Join(Starters(), ", "))
	}
	return Files{template.FileName: {Mode: 0o644, Data: data}}, nil
}

// Collect reads the plain files below the absolute path dir. It leaves out links, .git, .agentbox, and what skip reports, which may be nil.
func Collect(dir string, skip func(name string, isFolder bool) bool) (Files, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, room := Files{}, int64(maxBytes)
	return files, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		base := strings.ToLower(path.Base(name))
		unwanted := base == ".git" || base == ".agentbox" || skip != nil && skip(name, entry.IsDir())
		if unwanted && entry.IsDir() {
			return fs.SkipDir
		} else if unwanted || !entry.Type().IsRegular() {
			return nil
		}
		file, err := nofollow.Folder(dir).Read(filepath.Join(dir, name), room)
		if errors.Is(err, nofollow.ErrNotPlain) || len(files) == maxFiles {
			return fmt.Errorf("%s holds more than %d files or %d MiB; use a smaller folder", dir, maxFiles, maxBytes>>20)
		} else if err == nil && !file.IsLink() {
			files[name], room = file, room-int64(len(file.Data))
		}
		return err
	})
}

// Rename sets the name in the manifest, and keeps its other lines.
func (f Files) Rename(name string) error {
	if err := template.CheckName(name); err != nil {
		return provider.Invalid(err.Error(), "give another with --name")
	}
	manifest, exists := f[template.FileName]
	if !exists {
		return nil // a Dockerfile alone has its folder's name
	}
	text, err := renamed(string(textfile.Decode(manifest.Data)), name)
	if err != nil {
		return template.Invalid(err)
	}
	manifest.Data = []byte(text)
	f[template.FileName] = manifest
	return nil
}

// renamed replaces the name's own bytes, and reads the result back. The YAML library's printer would alter other values.
func renamed(text, name string) (string, error) {
	const mostTries = 100 // arguments have names too
	var want map[string]yamlfile.Text
	if _, err := yamlfile.DecodeKnown([]byte(text), &want); err != nil || want == nil {
		return "", cmp.Or(err, errors.New("it is empty"))
	}
	want["name"] = name
	if strings.ContainsAny(name[:1], "0123456789") || slices.Contains([]string{"null", "true", "false"}, name) {
		name = strconv.Quote(name)
	}
	for _, at := range regexp.MustCompile(`\bname["']?\s*:\s*["']?()[^\s,}]*`).FindAllStringSubmatchIndex(text, mostTries) {
		edited := strings.TrimRight(text[:at[2]], `"'`) + name + text[at[1]:]
		var got map[string]yamlfile.Text
		if _, err := yamlfile.DecodeKnown([]byte(edited), &got); err == nil && reflect.DeepEqual(got, want) {
			return edited, nil
		}
	}
	return "", errors.New("its name cannot be replaced; write it as a plain `name: NAME` line")
}

// CheckFree refuses to replace a file of the user's, unless forced.
func CheckFree(dir string, force bool, names ...string) error {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && !force {
			return &provider.Error{Code: provider.CodeFile, Message: filepath.Join(dir, name) + " exists already", Suggestion: "use another folder, or add --force to replace it"}
		}
	}
	return nil
}

// Write puts the files in dir, through no link. Without force it writes nothing if one of them exists.
func (f Files) Write(dir string, force bool) error {
	if err := CheckFree(dir, force, f.Names()...); err != nil {
		return err
	}
	dir, err := filepath.Abs(dir)
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for name, file := range f {
		if err := nofollow.Folder(dir).Write(filepath.Join(dir, name), file); err != nil {
			return err
		}
	}
	return nil
}
