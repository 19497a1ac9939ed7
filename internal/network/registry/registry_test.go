package registry

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestHostsInReadsWhatClientsPrint(t *testing.T) {
	text := `https://a.test/x,direct|http://b.test:8081 off sum.test+0123+AbC "sparse+https://c.test/" file:///d.test/ https://*.wild.test`
	assert.Equal(t, []string{"a.test", "b.test:8081", "c.test", "sum.test"}, hostsIn(text, true))
	assert.Equal(t, []string{"a.test", "b.test:8081", "c.test"}, hostsIn(text, false))
}

func TestWithoutCredentials(t *testing.T) {
	assert.Equal(t, `@s:registry = "https://m.test/npm/"`, withoutCredentials(`@s:registry = "https://me:pw@m.test/npm/?token=pw"`))
	assert.Equal(t, "https://m.test/feed@Release/,https://b.test", withoutCredentials("https://m.test/feed@Release/,https://token@b.test"))
	assert.Empty(t, withoutCredentials(""))
	rapid.Check(t, func(t *rapid.T) {
		junk := rapid.StringOf(rapid.RuneFrom([]rune(`a1:@/,|"'%?#`)))
		address := "https://me:" + junk.Draw(t, "before") + "SECRET" + junk.Draw(t, "after") + "@m.test/path"
		assert.NotContains(t, withoutCredentials(address), "SECRET")
	})
}

func TestInImageAsksOnceAndOpensNoPortOfTheHost(t *testing.T) {
	st, runs := state.Dir(t.TempDir()), 0
	for range 2 {
		hosts, err := InImage(st, "image", []string{"no-such-client", "echo https://a.test http://localhost:22 # a comment"}, func(script string) ([]byte, error) {
			runs++
			return exec.CommandContext(t.Context(), "sh", "-c", script).Output()
		})
		require.NoError(t, err)
		assert.Equal(t, []string{"a.test"}, hosts)
	}
	assert.Equal(t, 1, runs)
}

func TestMirrorsAreAskedAgainOnlyAfterAChangeAndNeverInTheProject(t *testing.T) {
	home, root := t.TempDir(), t.TempDir()
	log, npmrc := filepath.Join(home, "log"), filepath.Join(home, ".npmrc")
	require.NoError(t, os.WriteFile(filepath.Join(home, "npm"), []byte("#!/bin/sh\npwd >> ~/log; cat ~/.npmrc"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(root, "npm"), []byte("#!/bin/sh\necho planted >> ~/log"), 0o755))
	t.Setenv("HOME", home)
	t.Setenv("PATH", root+":.:"+home+":"+os.Getenv("PATH"))
	t.Chdir(root)
	host := Host{State: state.Dir(t.TempDir()), Project: root}

	for _, mirror := range []string{"a.test", "bb.test"} {
		require.NoError(t, os.WriteFile(npmrc, []byte("registry = https://"+mirror+"\n//a.test/:_authToken = secret\n"), 0o600))
		for range 2 {
			mirrors, err := host.Mirrors(t.Context(), settings.Settings{Toolchains: map[string][]string{"node": nil}})
			require.NoError(t, err)
			assert.Equal(t, []string{mirror}, mirrors.Hosts)
			require.Len(t, mirrors.Files, 1)
			assert.Equal(t, "registry = https://"+mirror+"\n", string(mirrors.Files[0].Data))
		}
	}
	asked, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, "/\n/\n", string(asked))
}
