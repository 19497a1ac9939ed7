package spec

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/guard/trust"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func usualHost() Host {
	return Host{
		State: "/home/dev/.agentbox", Guest: "/home/dev/.agentbox/guest", Umask: 0o022,
		User:   wire.User{UID: 1000, GID: 1000, Name: "dev", Home: "/home/dev"},
		Engine: engine.Facts{Arch: "amd64", Memory: 8 << 30, LimitsMemory: true, LimitsProcesses: true},
	}
}

// confined makes the spec of a project that has the built-in files and these.
func confined(t *testing.T, host Host, files map[string]project.File) (*Spec, error) {
	st := state.Dir(t.TempDir())
	p, err := project.At(t.TempDir(), st)
	require.NoError(t, err)
	config, err := scaffold.BuiltIn(nil)
	require.NoError(t, err)
	for name, file := range files {
		config.Files[name] = file
	}
	s, err := Load(t.Context(), p, trust.Unapproved(st, p, config))
	if err == nil {
		err = s.Confine(host)
	}
	return s, err
}

// Each folder of testdata holds a project's own files, and beside it lies the spec that they make.
func TestFilesMakeTheGoldenSpec(t *testing.T) {
	t.Setenv("HOME", "/home/dev")
	t.Setenv("TOKEN", "from-the-host")
	rootless := usualHost()
	rootless.User.UID, rootless.User.GID, rootless.User.Name = 0, 0, "root"
	rootless.Engine.Rootless, rootless.Engine.SELinux, rootless.Engine.LimitsMemory, rootless.TracksConfig = true, true, false, true

	for name, host := range map[string]Host{"defaults": usualHost(), "merged": usualHost(), "opened": usualHost(), "rootless": rootless} {
		t.Run(name, func(t *testing.T) {
			files := map[string]project.File{}
			paths, _ := filepath.Glob(filepath.Join("testdata", name, "*"))
			for _, path := range paths {
				data, err := os.ReadFile(path)
				require.NoError(t, err)
				files[filepath.Base(path)] = project.File{Data: data}
			}
			s, err := confined(t, host, files)
			require.NoError(t, err)

			compose, err := s.Render(false)
			require.NoError(t, err)
			boot, err := yaml.MarshalWithOptions(s.Boot, yaml.OmitZero(), yaml.CustomMarshaler(func(data []byte) ([]byte, error) { return data, nil }))
			require.NoError(t, err)
			scratch := strings.NewReplacer(s.Project.Root, "/home/dev/shop", s.Project.Name(), "agentbox-shop-ID", s.Project.ID, "ID", `"`+s.Project.ID+`"`, "ID")
			got, golden := scratch.Replace(string(compose)+"--- # what the guest is told\n"+string(boot)), filepath.Join("testdata", name+".golden")
			if *update {
				require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.Equal(t, string(want), got, "if the change is meant, run `go test ./internal/spec -update`")
		})
	}
}

func TestFilesThatMakeNoSandboxAreRefused(t *testing.T) {
	for _, bad := range []struct{ file, text, want string }{
		{"local.yml", "services: {agentbox: {user: root}}", "run --user root"},
		{"local.yml", "services: {agentbox: {x-agentbox: {sudo: true}}}", "move it to the top level"},
		{"local.yml", "services: {agentbox: {profiles: [never]}}", "no active service"},
		{"local.yml", "x-agentbox:\n  sudoo: true\n", "local.yml:2"},
		{"masked-dirs", "../outside\n", "masked-dirs"},
	} {
		_, err := confined(t, usualHost(), map[string]project.File{bad.file: {Data: []byte(bad.text)}})
		assert.ErrorContains(t, err, bad.want, bad.text)
	}
}
