package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestChangedDefinitionNeedsApproval(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("~/notes/marker", "from the host")
	p.Write(".agentbox/local.yml", "services:\n  agentbox:\n    volumes: ['~/notes:/notes:ro']\n")

	p.Run("true").Fails("+    volumes:", "can read the host's "+p.Path("~/notes")+" at /notes", "agentbox trust")
	p.Agentbox("trust").Fails("--yes")
	assert.Empty(t, p.Containers())

	refused := p.Terminal("run", "--", "true")
	refused.Expect("Approve this?")
	refused.Send("\r")
	assert.NotZero(t, refused.Wait().Status)

	approved := p.Terminal("run", "--", "cat", "/notes/marker")
	approved.Expect("Approve this?")
	approved.Send("y\r")
	approved.Expect("from the host")
	approved.Wait().OK()
	p.WaitGone()
	assert.Empty(t, p.Run("true").Stderr, "approval is asked once")

	p.WaitGone()
	p.HostSh("rm .agentbox/masked-dirs").OK()
	p.Run("true").Fails("masked-dirs (deleted)")
}

func TestInitInACloneApprovesNothingThatCameWithIt(t *testing.T) {
	t.Parallel()
	origin := harness.New(t).Init()
	origin.Write(".agentbox/team.yml", "x-agentbox:\n  network: {host_ports: [11434]}\n")
	origin.GitInit()
	clone := origin.Another("clone")
	clone.Git("clone", "-q", origin.Dir, ".")

	clone.Agentbox("init", "--yes", "--no-agents").OK()
	clone.Run("true").Fails("team.yml (new)", "port 11434 of the host")
	clone.Trust().Run("true").OK()
}

func TestSandboxCannotRedefineItself(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("dev.vars", "GREETING=hello\n")
	p.Write("data/marker", "data")
	p.Write("~/private/marker", "private")
	p.Configure("services:\n  agentbox:\n    env_file: dev.vars\n    volumes: ['./data:/data']\n").GitInit()

	assert.Equal(t, "hello data", p.Sh("echo $GREETING $(cat /data/marker); echo 'COPY=${HOST_MARKER}' >>dev.vars").OK())
	p.WaitGone()
	p.Run("true").Fails("dev.vars (changed)", "reads the host variable HOST_MARKER")

	p.Git("checkout", "dev.vars")
	p.Sh("echo 'x-agentbox: {sudo: true}' >.agentbox/more.yml").OK()
	p.WaitGone()
	p.Run("true").Fails("more.yml (new)", "become root")

	p.HostSh("rm .agentbox/more.yml").OK()
	p.Sh("mv data old; ln -s ~/private data").OK()
	p.WaitGone()
	p.Run("true").Fails("data is a link")
}

func TestApprovedOpeningsAreHonoured(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().WithEnv("BARE=bare", "SPLICED=spliced", "UNNAMED=leak")
	p.Write("~/shared/marker", "volume")
	p.Write("token.txt", "secret-file")
	p.Write("base/service.yml", "services:\n  base:\n    environment: {EXTENDED: extended}\n")
	p.Configure(`
services:
  agentbox:
    extends: {file: base/service.yml, service: base}
    environment: [BARE, "COPY=${SPLICED}"]
    cap_add: [SYS_PTRACE]
    devices: ["/dev/zero:/dev/granted"]
    volumes: ["shared:/shared"]
    secrets: [token]
secrets:
  token: {file: token.txt}
volumes:
  shared:
    driver_opts: {type: none, o: bind, device: "${HOME}/shared"}
x-agentbox:
  sudo: true
`)
	defer p.Hold().End()
	assert.Equal(t, "bare spliced extended volume", p.Sh("echo $BARE $COPY $EXTENDED $UNNAMED $(cat /shared/marker)").OK())
	assert.Equal(t, "secret-file", p.Sh("echo changed >token.txt; cat /run/secrets/token").OK(), "the approved bytes are the bytes used")
	assert.Equal(t, "0", p.Sh("test -c /dev/granted; sudo id -u").OK())
	assert.Contains(t, p.Inspect("{{.HostConfig.CapAdd}}"), "SYS_PTRACE")
}

func TestApprovedNetworkModeAndPrivilegeAreHonoured(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Configure("services:\n  agentbox:\n    network_mode: bridge\n")
	assert.Contains(t, p.Sh("ls /sys/class/net").OK(), "eth0")

	// Not every engine can start a privileged container, so this stops at the spec.
	p.Configure("services:\n  agentbox:\n    privileged: true\n")
	spec := p.Agentbox("inspect").OK()
	assert.Contains(t, spec, "privileged: true")
	assert.NotContains(t, spec, "cap_drop")
}

func TestApprovedSocketIsHonoured(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	socket := filepath.Join(p.Scratch, "docker.sock")
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	require.NoError(t, os.Chmod(socket, 0o666))
	standIn := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "stand-in") }))
	standIn.Listener = listener
	standIn.Start()
	defer standIn.Close()

	p.Write(".agentbox/local.yml", "services:\n  agentbox:\n    volumes: ['"+socket+":/run/stand-in.sock']\n")
	assert.Contains(t, p.Agentbox("trust", "--yes").Stderr, "gets the Docker socket")
	assert.Equal(t, "stand-in", p.Sh("curl -s --unix-socket /run/stand-in.sock http://localhost/").OK())
}

func TestProviderDoesNotRunBeforeApproval(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("~/provider", "#!/bin/sh\ntouch \"$HOME/provider-ran\"\n")
	p.Write(".agentbox/local.yml", "services:\n  agentbox:\n    depends_on: [db]\n  db:\n    provider: {type: "+p.Path("~/provider")+"}\n")

	p.Run("true").Fails("service db runs a program on the host")
	p.Agentbox("inspect")
	p.Agentbox("trust", "--json").OK()
	assert.False(t, p.Exists("~/provider-ran"))
}
