package toolchain

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const misePath = "/usr/local/bin/mise"

var (
	//go:embed mise.sh
	miseScript string
	//go:embed settings.toml
	miseSettings []byte
	//go:embed uv.sh
	uvScript []byte
)

// MiseFiles put mise on a sandbox's PATH. There are none if the store lacks it.
func MiseFiles(st state.Dir) []wire.File {
	if _, err := store.New(st).Current(Mise().Name); err != nil {
		return nil
	}
	script := strings.NewReplacer("PIN_FILES", strings.Join(pinFiles, " "), "NOTES_FOLDER", notesFolder, "BIN_PATH", wire.BinPath).Replace(miseScript)
	return []wire.File{{Path: misePath, Data: []byte(script), Mode: 0o755}, {Path: "/etc/mise/config.toml", Data: miseSettings}}
}

// UVFiles put uv on the PATH of a sandbox that has the python preset. A uv that the
// user installs, in the image or with pip, comes earlier on PATH.
func UVFiles(config project.Config) []wire.File {
	if !slices.ContainsFunc(config.ComposeFiles(), func(name string) bool { return strings.HasPrefix(name, "python.v") }) {
		return nil
	}
	return []wire.File{{Path: "/usr/bin/uv", Data: uvScript, Mode: 0o755}, {Path: "/usr/bin/uvx", Data: uvScript, Mode: 0o755}}
}
