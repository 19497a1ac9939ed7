package scaffold

import (
	"bytes"
	"maps"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/config/preset"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/version"
)

func builtInAt(t *testing.T, configVersion string, presets []string) Files {
	defer func(real string) { version.Config = real }(version.Config)
	version.Config = configVersion
	files, err := builtIn(presets)
	require.NoError(t, err)
	return files
}

func TestEditedIgnoresLineEndsAndSeesAnyOtherChange(t *testing.T) {
	data := builtInAt(t, "1", nil)["core.v1.yml"].Data
	assert.False(t, Edited(data))
	assert.False(t, Edited(append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)))
	assert.True(t, Edited(bytes.Replace(data, []byte("4096"), []byte("4097"), 1)))
	assert.True(t, Edited(append([]byte("# note\n"), data...)))
	assert.True(t, Edited(nil))
}

func TestBuiltInFilesAreValidAndFollowTheVersion(t *testing.T) {
	files := builtInAt(t, "12", preset.Names())
	assert.Contains(t, string(files["core.v12.yml"].Data), "dockerfile: Dockerfile.v12.agentbox")
	maps.Copy(files, templates(Choices{Mode: settings.None, HostCaches: true}))
	for _, name := range (project.Config{Files: files}).ComposeFiles() {
		assert.NoError(t, settings.CheckFile(name, files[name].Data))
	}
	for _, name := range preset.Names() {
		assert.Contains(t, string(files[name+".v12.yml"].Data), "  toolchains:\n    "+name+": [", "the key that turns on a preset's clients")
	}
}

func TestAnUpgradeStoppedAfterAnyStepLosesNothingAndCanBeFinished(t *testing.T) {
	old := builtInAt(t, "0", []string{"go", "node"})
	old["go.v0.yml"] = project.File{Data: []byte("edited")}
	old["local.yml"] = project.File{Data: []byte("mine")}
	want := builtInAt(t, version.Config, []string{"go", "node"})
	want["local.yml"] = old["local.yml"]

	for stop, finished := 0, false; !finished; stop++ {
		p := project.Project{Root: t.TempDir()}
		root, err := openConfigDir(p)
		require.NoError(t, err)
		for name, file := range old {
			require.NoError(t, write(root, name, file))
		}
		saved := Files{}
		upgrade := func(limit int) (Files, bool) {
			have, err := Read(p)
			require.NoError(t, err)
			steps := plan(have, builtInAt(t, version.Config, have.Presets())).steps(root, func(files Files) (string, error) {
				maps.Copy(saved, files)
				return "", nil
			})
			for _, step := range steps[:min(limit, len(steps))] {
				require.NoError(t, step())
			}
			have, err = Read(p)
			require.NoError(t, err)
			return have, limit >= len(steps)
		}

		var left Files
		left, finished = upgrade(stop)
		assert.Equal(t, finished, project.Config{Files: left}.CheckVersion() == nil, "run must refuse a half-upgraded folder, step %d", stop)
		require.NoError(t, os.WriteFile(p.ConfigDir()+"/"+tempName, []byte("half"), 0o644))
		left, _ = upgrade(100)
		assert.Equal(t, want, left)
		assert.Equal(t, Files{"go.v0.yml": old["go.v0.yml"]}, saved)
		require.NoError(t, root.Close())
	}
}
