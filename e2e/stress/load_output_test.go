//go:build stress

package stress

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// floodLine has a prime length with its line end, so that a lost or repeated block shows.
const floodLine = "0123456789abcdefghijklmnopqrst"

// startPiped runs agentbox with an output that nothing reads but the caller.
func startPiped(t *testing.T, p *harness.Project, args ...string) (*exec.Cmd, io.ReadCloser) {
	cmd := p.Command(harness.Binary(t), args...)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, output
}

// typist times the echo of a key in a session. The harness's terminal polls, which is too coarse for that.
func typist(t *testing.T, p *harness.Project) (press func() time.Duration, leave func()) {
	cmd := p.Command(harness.Binary(t), "run", "--", "sh", "-c", "stty raw -echo; printf '>'; exec cat")
	cmd.SysProcAttr.Setctty = true
	terminal, err := pty.StartWithAttrs(cmd, nil, cmd.SysProcAttr)
	require.NoError(t, err)
	leave = func() { _, _ = terminal.Close(), cmd.Wait() }
	t.Cleanup(leave)
	screen := bufio.NewReader(terminal)
	await := func(key byte) {
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_, err := screen.ReadString(key)
		require.NoError(t, err, "the session stopped answering")
	}
	await('>')
	return func() time.Duration {
		began := time.Now()
		_, err := terminal.WriteString("x")
		require.NoError(t, err)
		await('x')
		return time.Since(began)
	}, leave
}

func logEchoes(t *testing.T, when string, echoes []time.Duration) {
	t.Helper()
	require.NotEmpty(t, echoes)
	slices.Sort(echoes)
	at := func(percent int) time.Duration {
		return echoes[(len(echoes)-1)*percent/100].Round(10 * time.Microsecond)
	}
	t.Logf("echo %s: median %v, 99th percentile %v, worst %v of %d keys", when, at(50), at(99), at(100), len(echoes))
}

func TestLoadOfOutputToASlowReader(t *testing.T) {
	const step, mostMB = 1 << 20, 32
	u, steps := newLoadUser(t), size(1024)
	press, leave := typist(t, u.Project)
	typeKeys := func(when string) {
		echoes := make([]time.Duration, 100)
		for i := range echoes {
			time.Sleep(10 * time.Millisecond)
			echoes[i] = press()
		}
		logEchoes(t, when, echoes)
	}
	typeKeys("with no load")
	cmd, output := startPiped(t, u.Project, "run", "--", "sh", "-c", fmt.Sprintf("yes %s | head -c %d", floodLine, steps*step))
	typeKeys("while the reader is stalled")
	g := u.projectGauge().watch("CLI", cmd.Process.Pid)
	before := g.read("stalled")

	expected, block := []byte(strings.Repeat(floodLine+"\n", step/len(floodLine)+1)), make([]byte, step)
	var echoes []time.Duration
	for i := range steps {
		if i == steps*3/4 {
			for n, now := range g.read("at three quarters") {
				assert.Less(t, now.memoryMB, before[n].memoryMB+mostMB, "the %s holds what the reader has not taken", g.watched[n].name)
			}
		}
		_, err := io.ReadFull(output, block)
		require.NoError(t, err)
		require.True(t, bytes.HasPrefix(expected[i*step%(len(floodLine)+1):], block), "MiB %d differs", i)
		echoes = append(echoes, press())
		time.Sleep(20 * time.Millisecond)
	}
	logEchoes(t, fmt.Sprintf("during %d MiB of output", steps), echoes)
	rest, err := io.ReadAll(output)
	require.NoError(t, err)
	assert.Empty(t, rest)
	require.NoError(t, cmd.Wait())
	leave()
	u.assertNothingLeft()
}

// A stream that was fast has a large window. That of every one together must not reach the supervisor's limit on memory.
func TestLoadOfReadersThatAllStall(t *testing.T) {
	u, count := newLoadUser(t), size(600)
	id := u.newProgram()
	g := u.programGauge(id)
	cmds, outputs := make([]*exec.Cmd, count), make([]io.ReadCloser, count)
	for i := range count {
		cmds[i], outputs[i] = startPiped(t, u.Project, "sandbox", "exec", id, "--timeout", "0", "--", "cat", "/dev/zero")
		_, err := io.CopyN(io.Discard, outputs[i], 2<<20)
		require.NoError(t, err, "command %d", i)
	}
	assert.Equal(t, "alive", u.Agentbox("sandbox", "exec", id, "--", "echo", "alive").OK())
	g.read(fmt.Sprint("with ", count, " stalled"))
	atOnce(t, count, func(i int) { _, _ = outputs[i].Close(), cmds[i].Wait() })
	harness.Eventually(t, "the commands have ended", func() bool {
		return u.Agentbox("sandbox", "exec", id, "--", "grep -sx cat /proc/*/comm").Stdout == ""
	})
	u.Agentbox("sandbox", "kill", id).OK()
	u.assertNothingLeft()
}
