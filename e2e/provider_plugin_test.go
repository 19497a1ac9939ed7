package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// withExamplePlugin returns a user who has installed the documented plugin, and one of its sandboxes.
func withExamplePlugin(t *testing.T) (p *harness.Project, box string) {
	t.Helper()
	p = harness.New(t)
	for _, name := range []string{"abx-provider.toml", "provider.py"} {
		content, err := os.ReadFile(filepath.Join(harness.Checkout(t), "docs/providers/example", name))
		require.NoError(t, err)
		p.Write("~/example/"+name, string(content))
	}
	p.Agentbox("provider", "install", "--yes", p.Path("~/example")).OK()
	return p, p.Agentbox("sandbox", "create", "--provider", "example").OK()
}

func TestPluginExamplePassesTheContract(t *testing.T) {
	t.Parallel()
	p, _ := withExamplePlugin(t)
	var report struct{ Passed, Failed, Skipped int }
	printed := p.Agentbox("provider", "test", "example", "--json").OK()
	require.NoError(t, json.Unmarshal([]byte(printed), &report))
	assert.Equal(t, []int{15, 0, 3}, []int{report.Passed, report.Failed, report.Skipped}, printed)
}

func TestPluginServesEverydayCommands(t *testing.T) {
	t.Parallel()
	p, box := withExamplePlugin(t)
	result := p.WithStdin("piped é").Agentbox("sandbox", "exec", box, "--", "cat; echo oops >&2; exit 7")
	assert.Equal(t, []any{"piped é", "oops\n", 7}, []any{result.Stdout, result.Stderr, result.Status})
	p.WithStdin("\xff").Agentbox("sandbox", "exec", box, "--", "touch", "ran").Fails("unsupported", "upload the input")
	assert.Equal(t, 5, p.Agentbox("sandbox", "exec", "-t", "1", box, "--", "sleep", "60").Status)

	p.Write("tree/deep/run.sh", "#!/bin/sh\necho ran")
	p.Agentbox("sandbox", "upload", box, "tree", "tree").OK()
	assert.Equal(t, "tree\nran", p.Agentbox("sandbox", "exec", box, "--", "ls; tree/deep/run.sh").OK())
	p.Agentbox("sandbox", "download", box, "tree", "back").OK()
	assert.Equal(t, p.Read("tree/deep/run.sh"), p.Read("back/deep/run.sh"))

	p.Agentbox("sandbox", "kill", "--yes", box).OK()
	p.Agentbox("sandbox", "info", box).Fails("there is no sandbox")
}

func TestPluginLeavesNoProcessHoweverAgentboxEnds(t *testing.T) {
	t.Parallel()
	p, box := withExamplePlugin(t)
	command := []string{"sandbox", "exec", box, "--", "trap '' TERM INT HUP; sleep 600 & echo pids $PPID $$ $! end; wait"}
	for name, end := range map[string]func() (pids string){
		"Ctrl-C": func() string {
			terminal := p.Terminal(command...)
			terminal.Expect("pids")
			pids := terminal.Expect("end\r\n")
			terminal.Send("\x03")
			assert.Equal(t, 130, terminal.Wait().Status)
			return pids
		},
		"SIGKILL": func() string {
			process := p.Start(command...)
			process.CloseInput()
			process.Expect("pids")
			pids := process.Expect("end")
			process.Signal(syscall.SIGKILL)
			return pids
		},
	} {
		pids := strings.Fields(end())
		require.Len(t, pids, 3)
		harness.Eventually(t, "the end of the plugin and its children after "+name, func() bool {
			return strings.Trim(p.Host("ps", "-o", "state=", "-p", strings.Join(pids, ",")).Stdout, "Z \n") == ""
		})
	}
}
