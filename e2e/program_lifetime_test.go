package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// killProgramSupervisor finds the process by the id of this test's own sandbox.
func killProgramSupervisor(t *testing.T, b programBox) {
	t.Helper()
	pids := programSupervisors(b)
	require.Len(t, pids, 1)
	require.NoError(t, syscall.Kill(pids[0], syscall.SIGKILL))
	harness.Eventually(t, "the supervisor is dead", func() bool { return len(programSupervisors(b)) == 0 })
}

func programSupervisors(b programBox) (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), "\x00supervise-sandbox\x00docker\x00"+b.id) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func programContainerIsGone(t *testing.T, b programBox) func() bool {
	return func() bool { return harness.Docker(t, "ps", "-aq", "--filter", "label=agentbox.sandbox="+b.id) == "" }
}

func TestProgramSandboxEndsAtItsTimeout(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets)

	attended := createProgramBox(p)
	waiting := p.Start(attended.argv("exec", "--", "echo up; sleep 900")...)
	waiting.Expect("up")
	p.Agentbox(attended.argv("timeout", "0.5")...).OK()
	assert.Equal(t, 4, waiting.Wait().Status)
	assertProgramGone(t, attended)
	harness.Eventually(t, "its supervisor ends", func() bool { return len(programSupervisors(attended)) == 0 })

	ended := createProgramBox(p)
	waiting = p.Start(ended.argv("exec", "--", "echo up; sleep 900")...)
	waiting.Expect("up")
	harness.Docker(t, "kill", "agentbox-"+ended.id)
	assert.Equal(t, 4, waiting.Wait().Status)
	assertProgramGone(t, ended)

	alone := createProgramBox(p, "--timeout", "3")
	killProgramSupervisor(t, alone)
	time.Sleep(3 * time.Second)
	harness.Eventually(t, "the guest ends by itself", programContainerIsGone(t, alone))
	assert.Equal(t, "[]", p.Agentbox("sandbox", "list", "--json").OK())
	assertProgramGone(t, alone)
}

func TestProgramSandboxOutlivesItsSupervisorAndAPause(t *testing.T) {
	t.Parallel()
	b := createProgramBox(harness.New(t).Init(harness.AllPresets), "-e", "KEPT=yes")
	b.do("exec", "--background", "--", "echo served > index.html; exec python3 -m http.server 8000").OK()
	url := b.do("url", "8000").OK()

	killProgramSupervisor(t, b)
	var racing sync.WaitGroup
	for range 3 {
		racing.Go(func() { assert.Equal(t, "yes 1\n", b.sh("echo $KEPT $(grep -c ^user: /etc/passwd)").Stdout) })
	}
	racing.Wait()
	harness.Eventually(t, "the server answers at its old address", func() bool { return programGet(url) == "served\n" })

	b.do("timeout", "4").OK()
	b.do("pause").OK()
	assertProgramError(t, b.do("exec", "-j", "--", "true"), 1, "E8003")
	killProgramSupervisor(t, b)
	time.Sleep(4 * time.Second)
	assert.Equal(t, b.id, b.Agentbox("sandbox", "list", "-q", "--status", "paused").OK())
	b.do("resume").OK()
	b.do("timeout", "300").OK()
	assert.Equal(t, "served\n", programGet(url))

	b.do("pause").OK()
	assert.Equal(t, b.id, b.Agentbox("sandbox", "kill", "--all").OK())
	assertProgramGone(t, b)
	_, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	assert.Error(t, err)
}
