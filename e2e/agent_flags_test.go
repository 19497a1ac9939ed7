package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// withEchoAgents installs, under each name, a program that prints its arguments.
func withEchoAgents(t *testing.T, p *harness.Project, names ...string) *harness.Project {
	withMaker(t, p, names...)
	p.Agentbox(append([]string{"agent", "update"}, names...)...).OK()
	for _, name := range names {
		p.Replace("~/.agentbox/bin/"+name+"/1.0.0/"+name, "#!/bin/sh\nprintf '[%s]' \"$@\"\n")
	}
	return p
}

func TestFlagsAreReadAtEachLaunchAndNeverEvaluated(t *testing.T) {
	t.Parallel()
	p := withEchoAgents(t, harness.New(t).Init(), "claude", "codex", "mine")
	session := p.Hold()
	assert.Equal(t, "[typed]", p.Run("claude", "typed").OK(), "no flags by default")

	p.Write("~/.agentbox/flags/agent-flags", "\ufeff# mine\r\n\r\nclaude --say 'a b' $(touch ran) * # no\r\ncodex\r\n* --other\r\n")
	assert.Equal(t, "[--say][a b][$(touch ran)][*][typed][typed][--other][typed]", p.Sh("claude typed; codex typed; mine typed").OK())
	assert.False(t, p.Exists("ran"))

	p.Replace("~/.agentbox/flags/agent-flags", "claude --new\n")
	assert.Equal(t, "[--new][--new][--new]", p.Sh("sh -c claude; bash -lc claude; env -i /bin/sh -c claude").OK())

	p.Replace("~/.agentbox/flags/agent-flags", "\nclaude 'open\n")
	p.Run("claude").Fails("agent-flags:2", "agentbox agent flags")
	session.End()
}

func TestLaunchingAMissingAgentSaysHowToInstallIt(t *testing.T) {
	t.Parallel()
	harness.New(t).Init().Run("pi").Fails("pi is not installed", "agentbox agent update pi")
}

func TestAgentFlagsOpensAndPrintsTheFile(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	assert.Empty(t, p.Agentbox("agent", "flags", "--show").OK())
	assert.Equal(t, p.Path("~/.agentbox/flags/agent-flags"), p.Agentbox("agent", "flags", "--path").OK())
	p.Agentbox("agent", "flags").Fails("no terminal")

	edit := p.WithEnv(`EDITOR=echo "cluade --verbose" >>`).Agentbox("agent", "flags")

	edit.OK()
	assert.Contains(t, edit.Stderr, `no agent named "cluade"`)
	assert.Contains(t, p.Agentbox("agent", "flags", "--show").OK(), "\ncluade --verbose")
}
