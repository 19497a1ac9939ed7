package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestTextFromASandboxIsPrintedWithoutControlCharacters(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit() // with .agentbox tracked, and so writable
	session := p.Hold()
	var printed strings.Builder
	shows := func(result harness.Result) {
		t.Helper()
		assert.Contains(t, result.Stdout+result.Stderr, "mark", result.String())
		printed.WriteString(result.Stdout + result.Stderr)
	}

	shows(p.Sh(`wide=$'mark\u009b2J\u202e'; all=$wide$'\e[2J\a\r\x7f'
		git checkout -qb "$wide"
		mkdir -p "$all/node_modules"; echo "$all" | tee "$all/.envrc" "$all/.env" "$all/file" > .agentbox/"$all"
		printf '%s\n' 'services: {agentbox: {environment: {A: "mark\e[2J\x9b\u202e"}}}' > .agentbox/local.yml
		curl -so /dev/null -H "Host: $wide" "http://mark.example/$wide" || true`))
	for _, command := range []string{
		"accept --list", "accept --json", "ps", "ps --json", "net log", "net log --json", "diff", "undo",
		"trust", "run --new true", "inspect", "inspect --json", "init --yes --preset none", "clean",
	} {
		shows(p.Agentbox(strings.Fields(command)...))
	}
	ended := session.End()

	for line := range strings.Lines(printed.String() + ended.Stderr) {
		assert.False(t, strings.ContainsAny(line, "\x1b\a\r\x7f\u009b\u202e"), "%q", line)
	}
}

func TestHostSideFileWorkFollowsNoLinkThatASandboxWrote(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit() // with .agentbox tracked, and so writable
	p.Write("~/outside/local.yml", "# private-marker\n")
	p.Write("~/outside/web/package.json", "{}")
	p.Write("~/outside/other/.agentbox/core.v0.yml", "# private-marker\n")
	p.Write("~/.claude/settings.json", `{"model": "opus"}`)
	p.Write(".env", "A=private-marker\n")
	withEchoAgents(t, p, "claude")
	outside := func() string {
		return p.HostSh("cd ~/outside; find . | sort; find . -type f -exec cksum {} + | sort").OK()
	}
	before := outside()
	succeeds := func(commands ...string) {
		for _, command := range commands {
			assert.NotContains(t, p.Agentbox(strings.Fields(command)...).OK(), "outside", command)
		}
	}

	p.Sh(`rm -rf ~/.claude ~/.claude.json; ln -s ~/outside ~/.claude; ln -s ~/outside/local.yml ~/.claude.json
		ln -s ~/outside linked; ln -s .env .env.sandbox; ln -s ~/outside/local.yml '.agentbox/.#agentbox'
		rm .agentbox/masked-files`).OK()
	p.WaitGone()
	p.Write("~/.claude/settings.json", `{"model": "sonnet"}`)
	succeeds("init --yes --preset none", "upgrade", "upgrade . --depth 3", "trust --yes")
	assert.NotContains(t, p.Read(".agentbox/masked-dirs"), "linked")
	assert.Empty(t, p.Sh("cat .env").OK())
	p.WaitGone()

	for link, plant := range map[string]string{
		"local.yml":   "ln -sf ~/outside/local.yml .agentbox/local.yml",
		"core.v1.yml": "ln -sf ../.env .agentbox/core.v1.yml",
		".agentbox":   "rm -r .agentbox; ln -s ~/outside .agentbox",
	} {
		p.Sh("cp -r .agentbox saved; " + plant).OK()
		p.WaitGone()
		for _, command := range []string{"init --yes --preset none", "run true", "upgrade", "clean --yes"} {
			refused := p.Agentbox(strings.Fields(command)...)
			assert.NotContains(t, refused.Stdout+refused.Fails(link), "private-marker", command)
		}
		p.HostSh("rm -r .agentbox; mv saved .agentbox").OK()
	}
	succeeds("clean --yes --volumes")

	assert.Equal(t, before, outside())
	assert.Equal(t, "A=private-marker\n", p.Read(".env"))
	assert.Empty(t, p.Host("grep", "-rl", "# private-marker", p.Path("~/.agentbox")).Stdout, "a file was read through a link")
}
