package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestConfigCommand(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	const file = "~/.agentbox/config.yml"
	p.Agentbox("config", "init").OK()
	example := p.Read(file)
	assert.Equal(t, "300", p.Agentbox("config", "get", "timeout").OK())
	p.Agentbox("config", "set", "timeout", "900").OK()
	p.WithStdin("hush\n").Agentbox("config", "set", "mcp.token").OK()
	p.Agentbox("config", "set", "timeout", "soon").Fails("number of seconds")
	p.Agentbox("config", "set", "tiemout", "1").Fails("not a setting", "timeout")
	p.Agentbox("config", "init").OK()
	assert.Equal(t, example+"timeout: 900\nmcp:\n  token: hush\n", p.Read(file))

	listed := strings.Join(strings.Fields(p.WithEnv("AGENTBOX_TEMPLATE=mine", "AGENTBOX_TIMEOUT=").Agentbox("config", "list").OK()), " ")
	assert.Contains(t, listed, "template mine environment timeout 900 file mcp.port 9000 default mcp.token *** file")
	assert.NotContains(t, p.Agentbox("config", "list", "--json").OK(), "hush")

	p.Agentbox("config", "set", "shortcuts.put", "config set template '$(id) #1'").OK()
	p.Agentbox("put", "--json").OK()
	assert.Equal(t, "$(id) #1", p.Agentbox("config", "get", "template").OK())
	p.Agentbox("config", "set", "shortcuts.run", "version").Fails("is a command")
	for _, key := range []string{"timeout", "template", "mcp.token", "shortcuts.put", "dns"} {
		p.Agentbox("config", "delete", key).OK()
	}
	assert.Equal(t, example, p.Read(file))

	p.Write(file, "shortcuts: {config: version, loop: loop}\n")
	assert.Equal(t, "base", p.Agentbox("config", "get", "template").OK())
	p.Agentbox("loop").Fails("unknown command")
}

func TestConfigGivesSandboxCreateItsDefaults(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("~/.agentbox/config.yml", "template: debian:13-slim\ntimeout: never\n")
	p.Agentbox("sandbox", "create").Fails("timeout in config.yml", "never")
	p = p.WithEnv("AGENTBOX_TIMEOUT=-1")
	p.Agentbox("sandbox", "create").Fails("$AGENTBOX_TIMEOUT")
	assert.Equal(t, "debian:13-slim", programJSON[map[string]any](t, p.Agentbox("sandbox", "create", "--timeout", "60", "--json"))["template"])
}

func TestCtrlCAtASecretsPromptRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	set := p.Terminal("config", "set", "mcp.token")
	set.Expect("(not shown)")
	set.Send("half\x03")
	assert.Equal(t, 130, set.Wait().Status)
	assert.Empty(t, set.Unrestored())
	p.Agentbox("config", "get", "mcp.token").Fails("is not set")
}
