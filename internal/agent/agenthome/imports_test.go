package agenthome

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportFollowsTheHostAndKeepsTheSandboxsOwnFiles(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	host.write(".claude/skills/old/SKILL.md", "old")
	host.write(".claude/skills/kept/SKILL.md", "first")
	host.write(".claude/skills/kept/.env", "TOKEN=1")
	host.write(".claude/CLAUDE.md", "rules")
	keeper := box.start("claude")
	box.write(".claude/skills/own/SKILL.md", "own")

	host.remove(".claude/skills/old")
	host.remove(".claude/CLAUDE.md")
	host.write(".claude/skills/kept/SKILL.md", "second")
	keeper.Attach([]string{"claude"})

	assert.Equal(t, "second", box.read(".claude/skills/kept/SKILL.md"))
	assert.Equal(t, "own", box.read(".claude/skills/own/SKILL.md"))
	assert.NoDirExists(t, box.path(".claude/skills/old"))
	assert.NoFileExists(t, box.path(".claude/CLAUDE.md"))
	assert.NoFileExists(t, box.path(".claude/skills/kept/.env"))
	assert.Empty(t, keeper.Notices())
}

func TestImportFollowsOnlyTheUsersOwnLinks(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	host.write("private/SKILL.md", "private")
	host.write("dotfiles/claude/skills/a/SKILL.md", "a")
	host.write("app/skill/SKILL.md", "in the project")
	host.write("app/.env", "private")
	host.link("dotfiles/claude", ".claude")
	host.link(host.path("app/skill"), ".claude/skills/project")
	host.link(host.path("private/SKILL.md"), ".claude/skills/a/deep.md")
	// A sandbox can replace what is in its project by links.
	host.link(host.path("private"), "app/swapped")
	host.link(host.path("app/swapped"), ".claude/skills/swapped")
	host.link(host.path("private/SKILL.md"), "app/rules/all.md")
	host.link(host.path("app/rules"), ".claude/rules")
	host.link(".env", "app/CLAUDE.md")
	host.link(host.path("app/CLAUDE.md"), ".claude/CLAUDE.md")

	notices := box.run("claude", nil)

	host.remove("private") // a link that was copied as a link now leads nowhere, as in a sandbox
	assert.Equal(t, "a", box.read(".claude/skills/a/SKILL.md"))
	assert.Equal(t, "in the project", box.read(".claude/skills/project/SKILL.md"))
	for _, name := range []string{"skills/a/deep.md", "skills/swapped/SKILL.md", "rules/all.md", "CLAUDE.md"} {
		assert.Empty(t, box.read(".claude/"+name), name)
	}
	assert.Contains(t, notices, "a link that a sandbox could have written")
}

func TestLinksAndPipesInTheSandboxsHomeLeadNowhere(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	host.write(".claude/commands/a.md", "a")
	host.write(".claude/settings.json", `{"model": "opus"}`)
	host.write("outside/login.json", `{"claudeAiOauth": {"accessToken": "outside"}}`)
	box.link(host.path("outside"), ".claude/commands")
	box.link(host.path("outside/login.json"), ".claude/.credentials.json")
	for _, name := range []string{".claude/settings.json", ".claude/projects", ".claude.json"} {
		require.NoError(t, syscall.Mkfifo(box.path(name), 0o600))
	}

	assert.Contains(t, box.run("claude", nil), "cannot import")

	assert.NoFileExists(t, host.path("outside/a.md"))
	assert.Empty(t, host.read(".agentbox/logins/claude/.claude/.credentials.json"))
	assert.Contains(t, box.read(".claude/settings.json"), "opus")
}

func TestSettingsAreLaidOverTheSandboxs(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	host.write(".claude/settings.json", "\ufeff{\"model\": \"opus\", // mine\r\n\"permissions\": {\"allow\": [\"Read\"]},}")
	keeper := box.start("claude")
	box.write(".claude/settings.json", `{"model": "opus", "own": 12345678901234567890, "permissions": {"allow": ["Read"], "deny": []}}`)

	host.write(".claude/settings.json", `{"rules": {"z": 1, "a": 2}, "model": "haiku"}`)
	keeper.Attach([]string{"claude"})

	assert.JSONEq(t, `{"model": "haiku", "own": 12345678901234567890, "permissions": {"deny": []}, "rules": {"z": 1, "a": 2}}`, box.read(".claude/settings.json"))
	assert.Regexp(t, `(?s)"z".*"a".*12345678901234567890`, box.read(".claude/settings.json"))
}

func TestOnlyThisProjectsPartOfTheHostsStateComesIn(t *testing.T) {
	host := newHost(t)
	box := host.project("my.app")
	box.env["CLAUDE_CONFIG_DIR"] = host.path("work")
	host.write("work/.claude.json", `{"oauthAccount": {"emailAddress": "a@example.com"}, "primaryApiKey": "k", "theme": "dark",
		"projects": {"/other": {"hasTrustDialogAccepted": true}, "`+host.path("my.app")+`": {"hasTrustDialogAccepted": true, "lastCost": 1}},
		"mcpServers": {
			"web": {"url": "https://example.com/mcp", "headers": {"X-Team": "abc"}},
			"keyed": {"command": "npx", "args": ["server", "--api-key", "abc"]},
			"absent": {"command": "/opt/hostonly", "args": []},
			"plain": {"command": "node", "args": ["`+host.path("work/hooks/a.js")+`"], "env": {"LEVEL": "debug", "TOKEN": "abc"}}}}`)

	notices := box.run("claude", nil)

	assert.JSONEq(t, `{"theme": "dark", "projects": {"`+host.path("my.app")+`": {"hasTrustDialogAccepted": true}}, "mcpServers": {
		"web": {"url": "https://example.com/mcp", "headers": {}},
		"plain": {"command": "node", "args": ["`+host.path(".claude/hooks/a.js")+`"], "env": {"LEVEL": "debug"}}}}`, box.read(".claude.json"))
	assert.Contains(t, notices, "mcpServers.absent (the sandbox has no /opt/hostonly)")
	assert.NotContains(t, notices, "abc")
}

func TestBrokenSettingsFileIsNamed(t *testing.T) {
	host := newHost(t)
	host.write(".codex/config.toml", "model = \"a\"\nnotify = [")
	assert.Regexp(t, `config\.toml: line 2`, host.project("app").run("codex", nil))
}

func TestWhatCountsAsACredential(t *testing.T) {
	for _, c := range []struct {
		block, name, value string
		is                 bool
	}{
		{"env", "ANTHROPIC_AUTH_TOKEN", "x", true},
		{"env", "PGPASSWORD", "1234", true},
		{"env", "API_KEY", "123456", true},
		{"env", "DATABASE_URL", "postgres://app:hunter2@db/app", true},
		{"env", "SERVICE", "9f8e7d6c5b4a39281706f5e4", true},
		{"env", "ANTHROPIC_CUSTOM_HEADERS", "X-Team: abc", true},
		{"options", "apiKey", "x", true},
		{"mock", "experimental_bearer_token", "x", true},
		{"http_headers", "X-Anything", "x", true},
		{"allow", "0", `Bash(curl -H "Authorization: Bearer abc" example.com)`, true},
		{"allow", "0", `Bash(curl -H "X-Api-Key: abc" example.com)`, true},
		{"allow", "0", "Bash(API_TOKEN=abc make:*)", true},
		{"x", "url", "https://example.com/mcp?api_key=abc", true},
		{"x", "note", "use ghp_0123456789abcdefghij", true},
		{"env", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "32000", false},
		{"env", "ANTHROPIC_MODEL", "claude-sonnet-4-5-20250929", false},
		{"env", "GITHUB_TOKEN", "${GITHUB_TOKEN}", false},
		{"headers", "Authorization", "Bearer {env:TOKEN}", false},
		{"mock", "env_key", "MOCK_KEY", false},
		{"", "preferred_auth_method", "apikey", false},
		{"0", "gitCommitSha", "9f8e7d6c5b4a39281706f5e49f8e7d6c5b4a3928", false},
		{"deny", "0", "Read(./secrets/**)", false},
		{"deny", "0", "Bash(gh auth token:*)", false},
		{"bash", "gh auth token*", "deny", false},
		{"read", "*.key", "deny", false},
	} {
		assert.Equal(t, c.is, isCredential([]string{c.block, c.name}, c.value), "%s.%s = %s", c.block, c.name, c.value)
	}
}

func TestALargeFolderIsWholeByTheTimeAnAgentStarts(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	for i := range 2 * glanceEntries {
		host.write(fmt.Sprintf(".claude/skills/%d/SKILL.md", i), "first")
	}
	box.run("claude", func() { box.write(".claude/skills/98/SKILL.md", "changed inside") })
	host.write(".claude/skills/99/SKILL.md", "second")

	box.start("claude").Launch("claude", nil)

	assert.Equal(t, "first", box.read(".claude/skills/98/SKILL.md"))
	assert.Equal(t, "second", box.read(".claude/skills/99/SKILL.md"))
}

func TestEachFormatOfSettingsComesIn(t *testing.T) {
	host := newHost(t)
	box := host.project("app")
	host.write(".config/ralphex/config", "# mine\r\nmax_iterations = 7\r\nnotify_slack_token = x\r\nvcs_command = hostonly\r\n")
	host.write(".codex/config.toml", `model = "m"
		notify = ["hostonly", "x"]
		sandbox_mode = "read-only"
		projects."/other".trust_level = "trusted"
		model_providers.p = {env_key = "P_KEY", http_headers = {X-Team = "abc"}}`)

	box.start("ralphex", "codex", "cursor")

	assert.Equal(t, "max_iterations = 7\n", box.read(".config/ralphex/config"))
	assert.Regexp(t, `(?s)model = 'm'.*env_key = 'P_KEY'`, box.read(".codex/config.toml"))
	assert.NotRegexp(t, "notify|sandbox_mode|other|abc", box.read(".codex/config.toml"))
	assert.JSONEq(t, `{"version": 1, "channel": "static"}`, box.read(".cursor/cli-config.json"))
}
