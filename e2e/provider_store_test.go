package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const (
	demoDir     = "~/.agentbox/providers/demo/"
	demoState   = demoDir + "data/state"
	demoSecrets = "[config.fields.token]\nsecret = true\n[config.fields.region]\n"
)

// writeDemo writes a plugin that runs onStart, notes its handshake in data/, and has no sandboxes.
func writeDemo(p *harness.Project, dir, version, moreManifest, onStart string) {
	p.Write(dir+"/abx-provider.toml", fmt.Sprintf(`manifest_version = 1
[runtime]
kind = "exec"
command = ["./run"]
[features]
supported = ["sandbox.lifecycle"]
[provider]
id = "demo"
version = %q
%s`, version, moreManifest))
	p.Write(dir+"/run", "#!/bin/sh\n"+onStart+`
n=0
while read -r line; do
	n=$((n + 1))
	[ $n = 1 ] && printf '%s\n' "$line" >>handshakes
	echo '{"jsonrpc":"2.0","id":'$n',"result":{"protocol":"epp/1","sandboxes":[]}}'
done
`)
}

// storeCommand runs `agentbox provider` with words that hold no space.
func storeCommand(p *harness.Project, words string) harness.Result {
	return p.Agentbox(strings.Fields("provider " + words)...)
}

func assertStoreCode(t *testing.T, p *harness.Project, code, words string) {
	t.Helper()
	result := storeCommand(p, words+" --json")
	assert.NotZero(t, result.Status, words)
	assert.Contains(t, result.Stdout, `"code": "`+code+`"`, words)
}

func useDemo(p *harness.Project) harness.Result {
	return p.Agentbox("sandbox", "list", "--provider", "demo")
}

type demoReceipt struct {
	Version, Trust string
	Digest         string `json:"tree_sha256"`
	Source         struct{ Type, Commit string }
}

func receiptOfDemo(t *testing.T, p *harness.Project) (r demoReceipt) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.Read(demoDir+".abx-install.json")), &r))
	return r
}

func namesIn(p *harness.Project, dir string) (names []string) {
	entries, _ := os.ReadDir(p.Path(dir))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestPluginInstallNeedsConsentAndKeepsWhatWasShown(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	writeDemo(p, "src", "1.0", `description = "nice\u001b[2J\nTrust     pinned"`+"\n[security]\nenv_passthrough = [\"FLY_KEY\"]\n"+demoSecrets, "")
	storeCommand(p, "install src").Fails("--yes")
	assertStoreCode(t, p, "E8012", "install src")
	declined := p.Terminal("provider", "install", "src")
	declined.Expect("[y/N]")
	declined.Send("\r")
	assert.Equal(t, 2, declined.Wait().Status)
	assert.False(t, p.Exists(demoDir))

	terminal := p.Terminal("provider", "install", "src")
	screen := terminal.Expect("[y/N]")
	p.Write("src/run", "#!/bin/sh\nexit 1\n")
	terminal.Send("y\r")
	terminal.Wait().OK()
	for _, text := range []string{"demo", "1.0", p.Path("src"), receiptOfDemo(t, p).Digest, "./run", "sandbox.lifecycle", "FLY_KEY", "token (secret)", "local: "} {
		assert.Contains(t, screen, text)
	}
	assert.NotContains(t, screen, "\x1b[2J")
	assert.NotContains(t, screen, "\nTrust     pinned")
	assert.Contains(t, p.Read(demoDir+"data/handshakes"), "initialize")
	useDemo(p).OK()
	assertStoreCode(t, p, "E8003", "install src --yes")

	p.Write(demoDir+"extra.py", "")
	useDemo(p).Fails("has changed since it was installed", "--force")
}

func TestPluginInstallRefusals(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	writeDemo(p, "src", "1.0", "", "")
	assertStoreCode(t, p, "E8011", "install src --yes --sha256 "+strings.Repeat("0", 64))
	assertStoreCode(t, p, "E8014", "install . --yes")
	assertStoreCode(t, p, "E8001", "uninstall ../.. --purge --yes")
	p.HostSh(`cp -r src taken; sed -i.old 's/"demo"/"docker"/' taken/abx-provider.toml; cp -r src linked; ln -s run linked/again`).OK()
	assertStoreCode(t, p, "E8003", "install taken --yes --force")
	assertStoreCode(t, p, "E8010", "install linked --yes")
	writeDemo(p, "dead", "1.0", "", "echo junk >junk; echo no interpreter >&2; exit 1")
	storeCommand(p, "install dead --yes").Fails("it was not installed", "no interpreter")
	assert.False(t, p.Exists(demoDir))

	writeDemo(p, "src", "1.0", "[config.fields.key]\nrequired = true\n", "")
	assert.Contains(t, storeCommand(p, "install . --subdir src --yes --json").OK(), "needs_config")
	storeCommand(p, "install src --yes --force --sha256 "+receiptOfDemo(t, p).Digest).OK()
	assert.Equal(t, "pinned", receiptOfDemo(t, p).Trust)
	assertStoreCode(t, p, "E8010", "update demo --yes")
}

func TestLinkedPluginMayChangeButNotAskForMore(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	writeDemo(p, "src", "1.0", demoSecrets, "")
	p.Terminal("provider", "install", "src", "--link").Expect("add --yes")
	storeCommand(p, "install src --link --yes").OK()
	assert.Equal(t, []string{".abx-install.json", "data"}, namesIn(p, demoDir))

	writeDemo(p, "src", "1.1", "", "echo edited >state")
	useDemo(p).OK()
	assert.Equal(t, "edited\n", p.Read(demoState))
	writeDemo(p, "src", "1.2", "[config.fields.token]\nsecret = true\nenv = [\"GH_TOKEN\"]\n", "")
	useDemo(p).Fails("more than you consented to", "GH_TOKEN")
	storeCommand(p, "install src --link --force --yes").OK()
	useDemo(p).OK()
	storeCommand(p, "uninstall demo --purge --yes").OK()
	assert.True(t, p.Exists("src/run"))
}

func TestPluginSecretsStayWithTheirSource(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	writeDemo(p, "mine", "1.0", demoSecrets, "")
	writeDemo(p, "dead", "1.0", demoSecrets, "exit 1")
	// That it does not call the field a secret must not get it the value.
	writeDemo(p, "theirs", "1.0", "[config.fields.token]\n[config.fields.region]\n", "")
	handed := func(steps ...string) string {
		p.Write(demoDir+"data/handshakes", "")
		for _, words := range steps {
			storeCommand(p, words).OK()
		}
		useDemo(p).OK()
		return p.Read(demoDir + "data/handshakes")
	}
	storeCommand(p, "install mine --yes").OK()
	storeCommand(p, "config demo set region north").OK()
	for _, before := range [][]string{nil, {"uninstall demo --yes"}} {
		storeCommand(p, "install mine --force --yes").OK()
		p.WithStdin("hunter2-canary\n").Agentbox("provider", "config", "demo", "set", "token").OK()
		storeCommand(p, "install dead --force --yes").Fails("will be removed: token", "back in place")
		assert.Contains(t, handed(append(before, "install mine --force --yes")...), "hunter2-canary")
		got := handed(append(before, "install theirs --force --yes")...)
		assert.NotContains(t, got, "hunter2-canary")
		assert.Contains(t, got, "north")
	}
}

func TestPluginUninstallKeepsDataUnlessPurged(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	writeDemo(p, "src", "1.0", demoSecrets, "")
	for _, words := range []string{"install src --yes", "default demo", "config demo set region north"} {
		storeCommand(p, words).OK()
	}
	p.WithStdin("hunter2-canary\n").Agentbox("provider", "config", "demo", "set", "token").OK()
	assertStoreCode(t, p, "E8012", "uninstall demo")
	storeCommand(p, "uninstall docker --yes").Fails("built into")

	storeCommand(p, "uninstall demo --yes").OK()
	assert.Equal(t, []string{"data"}, namesIn(p, demoDir))
	assert.Equal(t, "docker", storeCommand(p, "default").OK())
	assert.NotContains(t, storeCommand(p, "list").OK(), "demo")
	assertStoreCode(t, p, "E8001", "uninstall demo --yes")
	p.HostSh("grep -rq north ~/.agentbox/config.yml").OK()

	storeCommand(p, "uninstall demo --purge --yes").OK()
	assert.False(t, p.Exists(demoDir))
	assert.Empty(t, p.HostSh("grep -rlE 'north|hunter2' ~/.agentbox || true").OK())
}
