package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestADetachedSessionOutlivesItsTerminals(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("screen", `#!/bin/bash
printf '\e[?1049h\e[?2004h\e[6n'; read -rsd R
seq 100000
# Perl, since bash drops a signal that arrives while its trap runs.
exec perl -e '
$| = 1;
$SIG{WINCH} = sub { ioctl(STDIN, 0x5413, my $size = "x" x 8); printf "redraw %d %d\n", unpack "SS", $size };
print "started\n"; open my $ready, ">", "ready";
until ($line eq "quit\n") { select(my $stdin = "\1", undef, undef, 0.2) > 0 and sysread STDIN, $line, 100 and print "got $line" }
open my $envrc, ">", ".envrc"; print $envrc "new\n"; exit 7'`)
	first := p.Terminal("run", "--detach", "--", "./screen")
	first.Expect("returns to it")
	require.Equal(t, 0, first.Wait().Status)
	harness.Eventually(t, "the program runs with no terminal attached", func() bool { return p.Exists("ready") })

	second := p.Terminal("attach")
	assert.Contains(t, second.Expect("started"), "\x1b[?1049h", "modes from before the recent output")
	second.Expect("redraw 45 150")
	second.Send("one\r")
	second.Expect("got one")
	second.Send("\x1c")
	assert.Contains(t, second.Expect("detached;"), "\x1b[?1049l\x1b[?2004l")
	assert.Equal(t, 0, second.Wait().Status)

	closed := p.Terminal("attach")
	closed.Expect("got one")
	closed.End()
	replaced := p.Terminal("attach")
	replaced.Expect("got one")
	last := p.Terminal("attach", p.Sandboxes()[0].ID[:12])
	replaced.Expect("another terminal attached")
	last.Expect("got one")
	last.Send("\x1a")
	last.Send("quit\r")
	last.Expect("Keep this change?")
	last.Send("y\r")
	assert.Equal(t, 7, last.Wait().Status)
	assert.Equal(t, "new\n", p.Read(".envrc"))
	p.WaitGone()
	p.Agentbox("attach").Fails("no detached session")
}

func TestTheEndOfADetachedSessionIsKeptAndPsShowsTheRest(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Git("switch", "-qc", "topic\u202e")
	assert.Equal(t, 127, p.Agentbox("run", "--detach", "--", "no-such-program").Status)
	id := p.Agentbox("run", "--detach", "--", "sh", "-c", "echo new > .envrc; echo last words; exit 3").OK()
	harness.Eventually(t, "the sandbox ends with the session", func() bool { return len(p.Containers()) == 0 })

	busy := p.Agentbox("run", "--detach", "--", "sh", "-c", "echo busy; while :; do :; done")
	assert.Contains(t, busy.Stderr, id+" (sh -c echo new")
	assert.Contains(t, busy.Stderr, "agentbox accept")
	assert.False(t, p.Exists(".envrc"))
	var listed []struct {
		Branch   string
		Sessions int
		Detached []struct{ ID string }
		CPU      float64 `json:"cpu_percent"`
		Memory   int64   `json:"memory_bytes"`
	}
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox("ps", "--json").OK()), &listed))
	require.Len(t, listed, 1)
	assert.Equal(t, "topic\u202e", listed[0].Branch)
	assert.Equal(t, 1, listed[0].Sessions)
	assert.Equal(t, busy.OK(), listed[0].Detached[0].ID)
	if harness.Docker(t, "info", "--format", "{{.MemoryLimit}}") == "true" { // the engine has cgroups
		assert.Positive(t, listed[0].CPU)
		assert.Greater(t, listed[0].Memory, int64(1<<20))
	}
	assert.Regexp(t, "topic\ufffd +1 \\(detached: "+busy.OK(), p.Agentbox("ps").OK())
	p.Agentbox("stop").OK()

	p.Agentbox("attach").Fails("2 detached sessions", id, busy.OK())
	stopped := p.Agentbox("attach", busy.OK())
	stopped.Fails("agentbox stop")
	assert.Equal(t, "busy\r\n", stopped.Stdout)
	ended := p.Agentbox("attach")
	assert.Equal(t, 3, ended.Status)
	assert.Equal(t, "last words\r\n", ended.Stdout)
}
