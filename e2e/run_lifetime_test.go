package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// whichSandbox prints a token that is the same for all commands of one container, and for no others.
const whichSandbox = `mktemp -u >/tmp/token.$$; ln /tmp/token.$$ /tmp/token 2>/dev/null || true; cat /tmp/token`

func sandboxToken(p *harness.Project, flags ...string) string {
	return p.Agentbox(append(append([]string{"run"}, flags...), "--", "sh", "-c", whichSandbox)...).OK()
}

func TestSandboxLivesWhileAnySessionIsAttached(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	first := p.Hold()
	token := sandboxToken(p)
	second := p.Hold()
	require.Len(t, p.Containers(), 1)
	supervisor := p.Sandboxes()[0].Supervisor

	first.End().OK()
	assert.Equal(t, token, sandboxToken(p), "the sandbox outlives the session that started it")

	second.End().OK()
	p.WaitGone()
	assert.Empty(t, p.Sandboxes())
	harness.Eventually(t, "the supervisor has ended", func() bool {
		state := strings.TrimSpace(p.Host("ps", "-o", "stat=", "-p", fmt.Sprint(supervisor)).Stdout)
		return state == "" || state[0] == 'Z'
	})
}

func TestTenRunsStartedTogetherShareOneSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	var sessions []*harness.Process
	for range 10 {
		sessions = append(sessions, p.Start("run", "--", "sh", "-c", whichSandbox+"; exec cat"))
	}

	tokens := map[string]bool{}
	for _, session := range sessions {
		tokens[session.Expect("\n")] = true
	}

	assert.Len(t, tokens, 1)
	assert.Len(t, p.Containers(), 1)
	for _, session := range sessions {
		session.End().OK()
	}
	p.WaitGone()
}

func TestRunRightAfterAnExitNeverJoinsTheDyingSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	tokens := map[string]bool{}
	for range 10 {
		tokens[sandboxToken(p)] = true
	}

	assert.Len(t, tokens, 10)
	p.WaitGone()
}

func TestRunsThatOverlapStartsAndEndsAllSucceed(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	out := p.HostSh(`for pause in 0.01 0.07 0.15; do
		for round in 1 2 3 4 5 6; do agentbox run -- echo ran || echo failed; sleep $pause; done &
	done; wait`)

	assert.Equal(t, strings.Repeat("ran\n", 18), out.Stdout, out.Stderr)
	p.WaitGone()
}

func TestNewStartsAnotherSandboxAndRunJoinsTheNewest(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()
	older := sandboxToken(p)

	newest := p.Hold("--new")

	assert.Len(t, p.Containers(), 2)
	assert.NotEqual(t, older, sandboxToken(p))
	newest.End().OK()
	assert.Equal(t, older, sandboxToken(p))
}

func TestContainerPicksASandboxByNameOrIDPrefix(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()
	token, id, name := sandboxToken(p), p.Containers()[0], strings.TrimPrefix(p.Inspect("{{.Name}}"), "/")
	p.Hold("--new")

	for _, choice := range []string{id, id[:8], name, name[:len(name)-1]} {
		assert.Equal(t, token, sandboxToken(p, "--container", choice), choice)
	}
	p.Agentbox("run", "--container", "agentbox", "--", "true").Fails("2 sandboxes", "agentbox ps")
	p.Agentbox("run", "--container", "no-such-sandbox", "--", "true").Fails("no-such-sandbox")
	assert.Len(t, p.Containers(), 2)
}

func TestJoiningSaysWhenTheConfigHasChanged(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()
	assert.Empty(t, p.Run("true").Stderr)

	p.Configure("services:\n  agentbox:\n    environment:\n      GREETING: hello\n")
	joined := p.Sh(`echo "${GREETING-unset}"`)

	assert.Equal(t, "unset", joined.OK())
	assert.Contains(t, joined.Stderr, "changed")
	assert.Contains(t, joined.Stderr, "--new")
	assert.Equal(t, "hello", p.Agentbox("run", "--new", "--", "printenv", "GREETING").OK())
}

func TestKilledRunEndsItsSession(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	holder := p.Hold()
	killed := p.Start("run", "--", "sh", "-c", "echo $$; exec sleep 600")
	pid := killed.Expect("\n")

	killed.Signal(syscall.SIGKILL)
	harness.Eventually(t, "its process has ended", func() bool { return p.Run("test", "-e", "/proc/"+pid).Status == 1 })

	holder.Signal(syscall.SIGKILL)
	p.WaitGone()
}

func TestKilledSupervisorTakesItsSandboxAlongAndTheNextRunWorks(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	session := p.Hold()

	require.NoError(t, syscall.Kill(p.Sandboxes()[0].Supervisor, syscall.SIGKILL))

	session.Wait().Fails("agentbox run")
	p.WaitGone()
	assert.Empty(t, p.Sandboxes())
	assert.Equal(t, "again", p.Run("echo", "again").OK())
}

func TestContainerRemovedBehindItsBackEndsTheSession(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	session := p.Hold()

	harness.Docker(t, "kill", p.Containers()[0])

	session.Wait().Fails("sandbox")
	assert.Equal(t, "again", p.Run("echo", "again").OK())
}

func TestRunKilledAtAnyMomentOfItsStartLeavesNoContainer(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	for _, delay := range []time.Duration{5, 15, 30, 50, 80, 120, 200} {
		session := p.Start("run", "--new", "--", "cat")
		time.Sleep(delay * time.Millisecond)
		session.Signal(syscall.SIGKILL)
		session.Wait()
	}

	harness.Eventually(t, "no sandbox is listed", func() bool { return len(p.Sandboxes()) == 0 })
	p.Run("true").OK()
	p.WaitGone()
}

func TestChangesBetweenTwoSandboxesReachTheSecondOnesMounts(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	next := func(script string) string {
		p.WaitGone()
		return p.Sh(script).OK()
	}
	p.Write(".env", "A=1\n")
	assert.Empty(t, next("cat .env"))

	p.Replace(".env", "A=2\n")
	assert.Empty(t, next("cat .env"))

	p.Write("server.key", "secret\n")
	assert.Empty(t, next("cat .env server.key"))

	p.HostSh("rm .env").OK()
	next("test ! -e .env")
	assert.False(t, p.Exists(".env"))
	assert.Empty(t, p.Foreign())
	p.WaitGone()
}
