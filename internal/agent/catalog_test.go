package agent

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

func stateWith(t *testing.T, name, text string) state.Dir {
	st := state.Dir(t.TempDir())
	require.NoError(t, os.MkdirAll(filepath.Dir(st.Path(name)), 0o700))
	require.NoError(t, os.WriteFile(st.Path(name), []byte(text), 0o600))
	return st
}

func TestBuiltInAgentsNeverAskForTheGitHubToken(t *testing.T) {
	catalog, err := Load(state.Dir(t.TempDir()))
	require.NoError(t, err)
	assert.Equal(t, []string{"claude", "codex", "copilot", "cursor", "gemini", "opencode", "pi", "ralphex"}, catalog.Names())
	for _, definition := range catalog {
		for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN"} {
			assert.NotContains(t, definition.Keys, name)
			assert.NotContains(t, definition.PassEnv, name)
		}
	}
}

func TestUsersFileReplacesOnlyItsKeys(t *testing.T) {
	catalog, err := Load(stateWith(t, "agents/claude.yml", "\ufeffhosts: [gateway.example.com]\r\nimport: []\r\n"))
	require.NoError(t, err)
	claude, err := catalog.Get("claude")
	require.NoError(t, err)
	assert.Equal(t, []string{"gateway.example.com"}, claude.Hosts)
	assert.Empty(t, claude.Import)
	assert.Contains(t, claude.Keys, "ANTHROPIC_API_KEY")
}

func TestEmptyOverrideChangesNothing(t *testing.T) {
	catalog, err := Load(stateWith(t, "agents/claude.yml", "# nothing yet\n"))
	require.NoError(t, err)
	claude, err := catalog.Get("claude")
	require.NoError(t, err)
	assert.NotEmpty(t, claude.Hosts)
}

func TestFaultyDefinitionNamesFileAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"description: x\nhostz: []":                  `line 2: unknown key "hostz"`,
		"name: other":                                "must match the file's name",
		"hosts: [https://example.com/v1]":            "hosts:",
		"import: [../.ssh]":                          "relative to the home folder",
		"import: [~/.claude]":                        "relative to the home folder",
		"import: ['.claude/*/x']":                    "last element",
		"files: {/etc/../home/x: y}":                 "below /etc",
		"base_urls: {URL: [GH_TOKEN]}":               "listed under keys",
		"moved: {.claude: /elsewhere}":               "must start with a variable",
		"history: {folder: a, files: [x], cwd: c}":   ".jsonl",
		"login: [{file: .claude/.credentials.json}]": "login.share is missing",
	} {
		_, err := Load(stateWith(t, "agents/claude.yml", text))
		assert.ErrorContains(t, err, "claude.yml", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestFlagsFileFaultsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"# x\nclaude 'open":      "agent-flags:2",
		"claude a\n\nclaude b":   "agent-flags:3: claude has a line already",
		"--verbose":              "starts with an agent's name",
		"claude a; rm -r x":      "put quotes",
		"claude --tool Bash(ls)": "put quotes",
	} {
		_, err := ReadFlags(stateWith(t, "flags/agent-flags", text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestTemplateKeepsValuesAsText(t *testing.T) {
	template := Template("url = ${URL}\n${if KEY}keyed = true\n$schema = 1\n")
	assert.Equal(t, "$schema = 1\n", string(template.Render(nil)))
	assert.Equal(t, `url = "a\"b${KEY}"`+"\nkeyed = true\n$schema = 1\n", string(template.Render([]string{`URL=a"b${KEY}`, "KEY=k"})))
	assert.Equal(t, "$schema = 1\n", string(template.Render([]string{"URL=a\nnotify = []"})))
}

func TestFolderKeys(t *testing.T) {
	assert.True(t, Dashed.Names("/a/My App.é😀", "-a-My-App----"))
	assert.True(t, Wrapped.Names("/a/b.c", "--a-b.c--"))
	assert.True(t, Dashed.Within("/a/b")("-a-b-sub"))
	assert.False(t, Dashed.Within("/a/b")("-a-bc"))
}
