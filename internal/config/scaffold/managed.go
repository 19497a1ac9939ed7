// Package scaffold writes the files that agentbox manages: the user's skeleton, and each project's .agentbox.
//
// A managed file has the config version in its name and a checksum in its first
// line. So any agentbox can tell, from the file alone, whether the user edited it.
package scaffold

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/version"
	"github.com/agentbox-cli/agentbox/skeleton"
)

// The kinds of managed file, other than presets.
const (
	coreKind       = "core"
	dockerfileKind = "Dockerfile"
)

const stampPrefix = "# Managed by agentbox; put your own settings in local.yml. Checksum: "

// Files is a folder's content, by slash-separated path.
type Files map[string]project.File

// DockerfileName is the managed Dockerfile's name.
func DockerfileName() string { return nameOf(dockerfileKind, version.Config) }

func nameOf(kind, configVersion string) string {
	if kind == dockerfileKind {
		return kind + ".v" + configVersion + ".agentbox"
	}
	return kind + ".v" + configVersion + ".yml"
}

func parseName(name string) (kind string, configVersion int, ok bool) {
	kind, rest, _ := strings.Cut(name, ".v")
	number, _, _ := strings.Cut(rest, ".")
	configVersion, err := strconv.Atoi(number)
	return kind, configVersion, err == nil && name == nameOf(kind, number) && !strings.Contains(name, "/")
}

func currentVersion() int {
	number, _ := strconv.Atoi(version.Config)
	return number
}

// managedFile is a managed file of any version.
type managedFile struct {
	name, kind string
	version    int
}

// managed leaves out a file of the user's that only has such a name.
func (f Files) managed() []managedFile {
	var found []managedFile
	for _, name := range slices.Sorted(maps.Keys(f)) {
		kind, configVersion, ok := parseName(name)
		known := kind == coreKind || kind == dockerfileKind || slices.Contains(preset.Names(), kind)
		if ok && (known || bytes.Contains(f[name].Data, []byte(stampPrefix))) {
			found = append(found, managedFile{name, kind, configVersion})
		}
	}
	return found
}

// Presets names the presets that the folder has, in any version.
func (f Files) Presets() []string {
	managed := f.managed()
	return slices.DeleteFunc(preset.Names(), func(name string) bool {
		return !slices.ContainsFunc(managed, func(file managedFile) bool { return file.kind == name })
	})
}

// checkNotNewer refuses files that a later agentbox wrote.
func (f Files) checkNotNewer(dir string) error {
	for _, file := range f.managed() {
		if file.version > currentVersion() {
			return fmt.Errorf("%s/%s is from a newer agentbox, and this one uses config version %s: run `agentbox self update`, or go back with `agentbox upgrade --force`",
				dir, file.name, version.Config)
		}
	}
	return nil
}

func stamp(body []byte) []byte {
	sum := sha256.Sum256(bytes.TrimSpace(body))
	return fmt.Appendf(nil, "%s%x\n%s", stampPrefix, sum[:6], body)
}

// Edited reports whether a file is anything but a managed file as agentbox wrote it.
func Edited(data []byte) bool {
	text := textfile.Decode(data)
	_, body, _ := bytes.Cut(text, []byte("\n"))
	return !bytes.Equal(text, stamp(body))
}

// BuiltIn returns the config of a project that has some presets, and nothing of the user's.
func BuiltIn(presets []string) (project.Config, error) {
	files, err := builtIn(presets)
	return project.Config{Files: files}, err
}

// builtIn returns the managed files of this agentbox, with some presets.
func builtIn(presets []string) (Files, error) {
	entries, err := fs.ReadDir(skeleton.FS, ".")
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, entry := range entries {
		kind, shipped, ok := parseName(entry.Name())
		if !ok {
			continue
		}
		body, err := skeleton.FS.ReadFile(entry.Name())
		if err != nil {
			return nil, err
		}
		body = bytes.ReplaceAll(body, []byte(nameOf(dockerfileKind, strconv.Itoa(shipped))), []byte(DockerfileName()))
		files[nameOf(kind, version.Config)] = project.File{Data: stamp(body)}
	}
	for _, name := range presets {
		p, err := preset.Get(name)
		if err != nil {
			return nil, err
		}
		files[nameOf(name, version.Config)] = project.File{Data: stamp(p.Compose)}
	}
	return files, nil
}
