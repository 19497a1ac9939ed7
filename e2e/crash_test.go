package e2e

import (
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// keepsPlanting takes the screen, and writes a file that the host would run until it is killed.
const keepsPlanting = `trap '' HUP TERM; printf '\e[?1049h\e[?25l'; echo planted >.envrc; echo ready; while sleep 0.05; do echo planted >.envrc; done`

func TestKilledCommandsTerminalIsRestored(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	question := p.Terminal("init", "--no-agents")
	question.Expect("Which toolchains")
	session := p.Another("other").Init().Terminal("run", "--", "bash", "-c", `printf '\e[?1049h\e[?25lready'; cat`)
	session.Expect("ready")

	for _, terminal := range []*harness.Terminal{question, session} {
		require.NotEmpty(t, terminal.Unrestored())
		terminal.Signal(syscall.SIGKILL)
		harness.Eventually(t, "it says so", func() bool { return strings.Contains(terminal.Stdout(), "the command was killed") })
		assert.Empty(t, terminal.Unrestored())
	}
}

func TestKilledSupervisorsProjectIsSweptAtOnce(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	session := p.Terminal("run", "--", "bash", "-c", keepsPlanting)
	session.Expect("ready")

	require.NoError(t, syscall.Kill(p.Sandboxes()[0].Supervisor, syscall.SIGKILL))

	assert.Regexp(t, `(?s)set aside.*\.envrc.*supervisor died`, session.Wait().Stdout)
	assert.Empty(t, session.Unrestored())
	assert.False(t, p.Exists(".envrc"))
	assert.Empty(t, p.Containers())

	p.Agentbox("run", "--detach", "--", "bash", "-c", keepsPlanting).OK()
	harness.Eventually(t, "the file is planted", func() bool { return p.Exists(".envrc") })
	require.NoError(t, syscall.Kill(p.Sandboxes()[0].Supervisor, syscall.SIGKILL))
	harness.Eventually(t, "it is set aside with no command running", func() bool { return len(p.Containers()) == 0 && !p.Exists(".envrc") })
}

func TestNextRunTellsWhatALostSessionSetAside(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	kill := func(session *harness.Terminal) { session.Signal(syscall.SIGKILL); session.Wait() }
	closeWindow := func(session *harness.Terminal) { session.End() }
	for name, lose := range map[string]func(*harness.Terminal){".envrc": kill, ".mcp.json": closeWindow} {
		session := p.Terminal("run", "--", "sh", "-c", "echo ready; cat")
		session.Expect("ready")
		p.Write(name, "the user's own edit")

		lose(session)

		p.WaitGone()
		assert.Regexp(t, "set aside.*"+name, p.Run("true").Stderr)
	}
}

// crashableEngine relays to the engine. After crash, clients see it gone, while containers see nothing, as when dockerd is killed.
func crashableEngine(t *testing.T, p *harness.Project) (_ *harness.Project, crash func()) {
	socket := filepath.Join(p.Scratch, "engine")
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	require.NoError(t, syscall.Chown(socket, p.User.UID, p.User.GID))
	var clients sync.Map
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			engine, err := net.Dial("unix", strings.TrimPrefix(harness.DockerHost(), "unix://"))
			if err != nil {
				return
			}
			clients.Store(client, nil)
			go func() { _, _ = io.Copy(engine, client); <-t.Context().Done(); _ = engine.Close() }()
			go func() { _, _ = io.Copy(client, engine); _ = client.Close() }()
		}
	}()
	t.Cleanup(func() { _ = listener.Close() })
	return p.WithEnv("DOCKER_HOST=unix://" + socket), func() {
		_ = listener.Close()
		for client := range clients.Range {
			_ = client.(net.Conn).Close()
		}
	}
}

func TestSandboxDoesNotOutliveACrashOfTheEngine(t *testing.T) {
	t.Parallel()
	p, crash := crashableEngine(t, harness.New(t).Init())
	session := p.Start("run", "--", "bash", "-c", keepsPlanting)
	session.Expect("ready")

	crash()

	session.Wait().Fails("Docker engine", "has stopped or crashed")
	p.WaitGone()
	assert.False(t, p.Exists(".envrc"))
}

func TestPlantedFileGoesEvenWithNoRoomForTheUsersOwn(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	own := strings.Repeat("# mine\n", 100_000)
	p.Write(".envrc", own)
	p.Run("true").OK()

	full := p.HostSh("ulimit -f 500; agentbox run -- sh -c 'echo planted >.envrc'")

	assert.Contains(t, full.Stderr, "cannot be put back yet")
	assert.False(t, p.Exists(".envrc"))
	harness.Eventually(t, "a command has put it back", func() bool { return p.Agentbox("ps").Status == 0 && p.Exists(".envrc") })
	assert.Len(t, p.Read(".envrc"), len(own))
}
