//go:build stress

package stress

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// usualWatchers is the kernel's default for fs.inotify.max_user_instances.
const usualWatchers = 128

func TestLoadOfProjectsSandboxes(t *testing.T) {
	const full = 50
	u, count := newLoadUser(t), size(full)
	server := harness.Serve(t, echoPath)
	projects, held := make([]*harness.Project, count), make([]*harness.Process, count)
	for i := range projects {
		projects[i] = u.newProject(fmt.Sprint("p", i)).Configure(fmt.Sprintf("x-agentbox: {network: {host_ports: [%d]}}", server.Port)).GitInit()
	}

	began := time.Now()
	atOnce(t, count, func(i int) { held[i] = projects[i].Hold() })
	t.Logf("%d sandboxes started in %v", count, time.Since(began).Round(100*time.Millisecond))
	atOnce(t, count, func(i int) { projects[i].Sh(fmt.Sprintf("curl -fsS localhost:%d/%d > mine", server.Port, i)).OK() })

	running := u.Sandboxes()
	require.Len(t, running, count)
	var memoryMB, watchers int
	for _, sandbox := range running {
		f := footprintOf(sandbox.Supervisor)
		memoryMB, watchers = memoryMB+f.memoryMB, max(watchers, f.watchers)
	}
	t.Logf("their supervisors hold %d MB together, and up to %d inotify instances each", memoryMB, watchers)
	assert.Less(t, watchers*full, usualWatchers)

	atOnce(t, count, func(i int) {
		result := held[i].End()
		result.OK()
		assert.Empty(t, result.Stderr)
		assert.Equal(t, fmt.Sprint("/", i), projects[i].Read("mine"))
	})
	u.assertNothingLeft()
}

func TestLoadOfProgramsSandboxes(t *testing.T) {
	u := newLoadUser(t)
	api := u.startAPI()
	newGauge(t).watch("engine", api.PID).assertFlat("sandboxes", size(50), func(count int) {
		ids := make([]string, count)
		atOnce(t, count, func(i int) {
			if i%2 == 0 {
				ids[i] = u.remember(api.create())
			} else {
				ids[i] = u.newProgram()
			}
			api.run(ids[i], fmt.Sprintf("echo %d >> mine", i))
		})
		assert.ElementsMatch(t, ids, strings.Fields(u.Agentbox("sandbox", "list", "--quiet", "--limit", "0").OK()))
		atOnce(t, count, func(i int) {
			assert.Equal(t, fmt.Sprint(i), u.Agentbox("sandbox", "exec", ids[i], "--", "cat", "mine").OK())
		})
		u.Agentbox("sandbox", "kill", "--all").OK()
	})
	u.Agentbox("engine", "stop").OK()
	u.assertNothingLeft()
}
