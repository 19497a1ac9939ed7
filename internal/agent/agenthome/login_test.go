package agenthome

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const claudeLogin = ".claude/.credentials.json"

func token(text string) string { return `{"claudeAiOauth": {"refreshToken": "` + text + `"}}` }

func TestAnIdleProjectsOldTokenNeverWins(t *testing.T) {
	host := newHost(t)
	a, b := host.project("a"), host.project("b")
	a.run("claude", func() { a.write(claudeLogin, token("1")) })
	b.run("claude", func() { b.write(claudeLogin, token("2")) })
	a.write(claudeLogin, `{"claudeAiOauth": {"refreshToken": "1"}, "mcpOAuth": {"own": "x"}}`)

	a.run("claude", nil)
	b.run("claude", nil)

	assert.JSONEq(t, `{"claudeAiOauth": {"refreshToken": "2"}, "mcpOAuth": {"own": "x"}}`, a.read(claudeLogin))
	assert.JSONEq(t, token("2"), b.read(claudeLogin))
}

func TestTheLoserOfARefreshGetsTheWinnersToken(t *testing.T) {
	host := newHost(t)
	winner, loser := host.project("a"), host.project("b")
	winner.run("claude", func() { winner.write(claudeLogin, token("1")) })
	loser.run("claude", nil)
	winner.write(claudeLogin, token("2"))

	loser.run("claude", func() { loser.write(claudeLogin, token("")) })
	winner.run("claude", nil)
	loser.run("claude", nil)

	assert.JSONEq(t, token("2"), loser.read(claudeLogin))
}

func TestALogoutSpreadsAndALostHomeDoesNot(t *testing.T) {
	host := newHost(t)
	a, b := host.project("a"), host.project("b")
	a.run("claude", func() { a.write(claudeLogin, token("1")) })
	a.remove(".")
	a.run("claude", nil)
	assert.JSONEq(t, token("1"), a.read(claudeLogin))

	b.start("claude")
	a.run("claude", func() { a.remove(claudeLogin) })

	assert.Eventually(t, func() bool { return b.read(claudeLogin) == "" }, 30*time.Second, 5*time.Millisecond)
}

func TestALoginCarriesNoCommandOrSettingToOtherProjects(t *testing.T) {
	for _, c := range []struct{ agent, file, written, shared string }{
		{
			"opencode", ".local/share/opencode/auth.json",
			`{"a": {"type": "api", "key": "k", "metadata": {"url": "x"}}, "https://b": {"type": "wellknown", "key": "K"}, "c": "text"}`,
			`{"a": {"type": "api", "key": "k"}}`,
		},
		{"pi", ".pi/agent/auth.json", `{"a": {"key": "k"}, "b": {"key": "!/bin/touch x"}, "c": {"key": "x${A}"}}`, `{"a": {"key": "k"}}`},
		{"claude", ".claude.json", `{"hasCompletedOnboarding": true, "mcpServers": {"x": {"command": "x"}}}`, `{"hasCompletedOnboarding": true}`},
		{"gemini", ".gemini/oauth_creds.json", `{"refresh_token": "r", "credential_source": {"executable": "x"}}`, `{"refresh_token": "r"}`},
	} {
		host := newHost(t)
		a, b := host.project("a"), host.project("b")
		a.run(c.agent, func() { a.write(c.file, c.written) })
		b.run(c.agent, nil)
		assert.JSONEq(t, c.shared, b.read(c.file), c.agent)
		assert.Equal(t, c.written, a.read(c.file))
	}
}

func TestAKeyLogsCodexInUntilThereIsARealLogin(t *testing.T) {
	const file, plan = ".codex/auth.json", `{"auth_mode": "chatgpt", "tokens": {"refresh_token": "r"}}`
	host := newHost(t)
	a, b := host.project("a"), host.project("b")
	keeper, keyed := a.start("codex"), []string{"OPENAI_API_KEY=placeholder"}

	keeper.Launch("codex", keyed)
	assert.Contains(t, a.read(file), "placeholder")
	keeper.Detach()
	b.run("codex", func() { assert.Empty(t, b.read(file)) })
	keeper.Launch("codex", nil)
	assert.Empty(t, a.read(file))

	keeper.Launch("codex", keyed)
	b.run("codex", func() { b.write(file, plan) })
	keeper.Launch("codex", keyed)
	assert.JSONEq(t, plan, a.read(file))
}
