package installer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/install/installer"
	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
	"github.com/agentbox-cli/agentbox/internal/install/store"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	claudeReleases = "/downloads.claude.ai/claude-code-releases"
	claudeOlder    = "/storage.googleapis.com/claude-code-dist-86c565f3-f756-42ad-8dfa-d59b1c096819/claude-code-releases"
	cursorVersion  = "2026.06.19-20-24-33-653a7fb"
)

// archNames are the makers' three ways to name a processor.
type archNames struct{ golang, node, machine string }

// serveMakers lays a server out like the makers' own. Each program's content is its name.
func serveMakers(t *testing.T, arch archNames) *releasetest.Server {
	server := releasetest.NewServer(t)
	archive := func(path, content string) string { return releasetest.Archive(t, map[string]string{path: content}) }
	onGitHub := func(repository, tag, file, content, sums, sumsPrefix string) {
		server.Release("/github.com/"+repository+"/releases", tag, map[string]string{
			file: content, sums: releasetest.Sums("other.zip", "") + releasetest.Sums(sumsPrefix+file, content),
		})
	}

	server.Put(claudeReleases+"/latest", "1.2.3\n")
	for _, folder := range []string{claudeReleases + "/1.2.3", claudeOlder + "/1.0.0"} {
		server.Put(folder+"/linux-"+arch.node+"/claude", "claude")
		server.Put(folder+"/manifest.json", fmt.Sprintf(`{"platforms": {"linux-%s": {"checksum": %q, "size": 6}}}`, arch.node, releasetest.Sum("claude")))
	}
	onGitHub("openai/codex", "rust-v1.2.3", "codex-package-"+arch.machine+"-unknown-linux-musl.tar.gz", archive("bin/codex", "codex"), "codex-package_SHA256SUMS", "")
	onGitHub("github/copilot-cli", "v1.2.3", "copilot-linux-"+arch.node+".tar.gz", archive("./copilot", "copilot"), "SHA256SUMS.txt", "*")
	onGitHub("umputun/ralphex", "v1.2.3", "ralphex_1.2.3_linux_"+arch.golang+".tar.gz", archive("ralphex", "ralphex"), "ralphex_1.2.3_checksums.txt", "")
	onGitHub("earendil-works/pi", "v1.2.3", "pi-linux-"+arch.node+".tar.gz", archive("pi/pi", "pi"), "SHA256SUMS", "")
	onGitHub("jdx/mise", "v1.2.3", "mise-v1.2.3-linux-"+arch.node+".tar.gz", archive("mise/bin/mise", "mise"), "SHASUMS256.txt", "./")

	file := map[string]string{"amd64": "opencode-linux-x64-baseline.tar.gz", "arm64": "opencode-linux-arm64.tar.gz"}[arch.golang]
	opencode := archive("opencode", "opencode")
	server.Release("/github.com/anomalyco/opencode/releases", "v1.2.3", map[string]string{file: opencode})
	server.Put("/api.github.com/repos/anomalyco/opencode/releases/tags/v1.2.3",
		fmt.Sprintf(`{"assets": [{"name": %q, "digest": "sha256:%s"}]}`, file, releasetest.Sum(opencode)))

	server.Put("/cursor.com/install", "#!/bin/bash\nURL=\"https://downloads.cursor.com/lab/"+cursorVersion+"/${OS}/${ARCH}/agent-cli-package.tar.gz\"\n")
	server.Put("/downloads.cursor.com/lab/"+cursorVersion+"/linux/"+arch.node+"/agent-cli-package.tar.gz", archive("dist-package/cursor-agent", "cursor"))
	return server
}

// withoutNPM returns the built-in programs and an empty store that reaches only the server.
func withoutNPM(t *testing.T, server *releasetest.Server) (installer.Known, store.Store, state.Dir) {
	t.Setenv("PATH", t.TempDir())
	st := state.Dir(t.TempDir())
	known, err := installer.Load(st)
	require.NoError(t, err)
	programs := store.New(st)
	programs.Client.Transport = server
	return known, programs, st
}

func TestEveryDirectChannel(t *testing.T) {
	for _, arch := range []archNames{{"amd64", "x64", "x86_64"}, {"arm64", "arm64", "aarch64"}} {
		known, programs, st := withoutNPM(t, serveMakers(t, arch))
		programs.Arch = arch.golang
		for _, program := range known {
			t.Run(program.Name+"/"+arch.golang, func(t *testing.T) {
				change, err := programs.Use(t.Context(), program, release.Latest, releasetest.Silent{})
				if program.Name == "gemini" {
					require.ErrorContains(t, err, "install Node.js")
					return
				}
				require.NoError(t, err)
				content, err := os.ReadFile(filepath.Join(st.Bin(), change.To.Executable))
				require.NoError(t, err)
				assert.Equal(t, program.Name, string(content))
				assert.Equal(t, program.Name != "cursor", change.To.Verified)
				assert.Contains(t, []string{"1.2.3", cursorVersion}, change.To.Version)
			})
		}
	}
}

func TestAnOldClaudeComesFromTheOlderServer(t *testing.T) {
	known, programs, _ := withoutNPM(t, serveMakers(t, archNames{"amd64", "x64", "x86_64"}))
	programs.Arch = "amd64"
	claude, err := known.Pick("claude")
	require.NoError(t, err)
	change, err := programs.Use(t.Context(), claude[0], "1.0.0", releasetest.Silent{})
	require.NoError(t, err)
	assert.True(t, change.To.Verified)

	status := claude.Statuses(t.Context(), programs, false)[0]
	assert.Equal(t, []any{"1.0.0", "1.2.3", true}, []any{status.Installed, status.Latest, status.Outdated})
}

func TestDetect(t *testing.T) {
	home, bin := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "cursor-agent"), nil, 0o755))
	require.NoError(t, os.MkdirAll(filepath.Join(home, ".codex"), 0o755))
	require.NoError(t, os.MkdirAll(filepath.Join(home, ".config/opencode"), 0o755))
	agents, err := agent.Load(state.Dir(t.TempDir()))
	require.NoError(t, err)
	assert.Equal(t, []string{"codex", "cursor", "opencode"}, installer.Detect(agents))
}
