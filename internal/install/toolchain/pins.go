package toolchain

import (
	"os"
	"path/filepath"
	"time"

	"github.com/agentbox-cli/agentbox/internal/state"
)

// notesFolder is where mise.sh records, in the sandbox's home, which pin files it has installed.
const notesFolder = ".local/state/agentbox/pins"

var pinFiles = []string{
	"mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".config/mise.toml", ".config/mise/config.toml",
	"mise/config.toml", ".mise/config.toml", ".tool-versions", ".nvmrc", ".node-version", ".python-version",
}

// Pins holds the time of change of each file in a project's root that pins versions, by path.
// The host never opens one: only mise reads them, inside the sandbox.
type Pins map[string]time.Time

// FindPins looks in a project's root.
func FindPins(project string) Pins {
	pins := Pins{}
	root, err := os.OpenRoot(project)
	if err != nil {
		return pins
	}
	defer root.Close()
	for _, name := range pinFiles {
		if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() {
			pins[filepath.Join(project, name)] = info.ModTime()
		}
	}
	return pins
}

// hosts are where mise finds versions and downloads the common tools, apart from GitHub,
// which every project may reach. A project with no pins needs none.
func (p Pins) hosts() []string {
	if len(p) == 0 {
		return nil
	}
	return []string{"mise-versions.jdx.dev", "mise-java.jdx.dev", "tuf-repo-cdn.sigstore.dev", "nodejs.org", "dl.google.com", "static.rust-lang.org", "sh.rustup.rs"}
}

// InstallCommand returns what to run in the sandbox before a session, or nil if the pins are installed.
func (p Pins) InstallCommand(dir state.ProjectDir) []string {
	if len(p) == 0 || p.installed(dir) {
		return nil
	}
	return []string{misePath, "--install-pins"}
}

// installed only saves a process. A sandbox that forges the notes misleads nobody but itself.
func (p Pins) installed(dir state.ProjectDir) bool {
	home, err := os.OpenRoot(dir.Home())
	if err != nil {
		return false
	}
	defer home.Close()
	for path, changed := range p {
		if note, err := home.Lstat(filepath.Join(notesFolder, "seen", path)); err != nil || !changed.Equal(note.ModTime()) {
			return false
		}
	}
	_, err = home.Lstat(filepath.Join(notesFolder, "failed"))
	return err != nil
}
