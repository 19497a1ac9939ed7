//go:build stress

package stress

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

var (
	scale = flag.Float64("scale", 1, "multiplies the size of each load")
	waves = flag.Int("waves", 3, "how often a load is repeated, to see that memory is flat")
)

const plainImage = "debian:13-slim"

func size(full int) int { return max(2, int(float64(full)**scale)) }

// atOnce returns when every job has. A job that fails the test ends only itself.
func atOnce(t *testing.T, count int, job func(i int)) {
	t.Helper()
	var jobs sync.WaitGroup
	for i := range count {
		jobs.Go(func() { job(i) })
	}
	if jobs.Wait(); t.Failed() {
		t.FailNow()
	}
}

// loadUser remembers what a test made, so that it can tell its leftovers from the rest of the machine.
type loadUser struct {
	*harness.Project
	t *testing.T

	mutex    sync.Mutex
	projects []*harness.Project
	programs []string
}

func newLoadUser(t *testing.T, presets ...string) *loadUser {
	p := harness.New(t)
	p.Mkdir("~/tmp")
	p = p.WithEnv("TMPDIR=" + p.Path("~/tmp")).Init(presets...)
	return &loadUser{Project: p, t: t, projects: []*harness.Project{p}}
}

func (u *loadUser) newProject(name string) *harness.Project {
	p := u.Another(name).Init()
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.projects = append(u.projects, p)
	return p
}

func (u *loadUser) newProgram() string {
	return u.remember(u.Agentbox("sandbox", "create", "--template", plainImage, "--timeout", "3600").OK())
}

func (u *loadUser) remember(id string) string {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.programs = append(u.programs, id)
	return id
}

// assertNothingLeft waits, since removal goes on after a command has returned.
func (u *loadUser) assertNothingLeft() {
	u.t.Helper()
	assert.EventuallyWithT(u.t, func(t *assert.CollectT) { assert.Empty(t, u.leftovers()) }, 2*time.Minute, 500*time.Millisecond)
	logs, _ := filepath.Glob(u.Path("~/.agentbox/projects/*/*.log"))
	shared, _ := filepath.Glob(u.Path("~/.agentbox/*/*.log"))
	for _, log := range append(logs, shared...) {
		assert.Empty(u.t, u.Read(log), "%s tells of a fault", log)
	}
}

func (u *loadUser) leftovers() (left []string) {
	marks := append([]string{}, u.programs...)
	for _, p := range u.projects {
		marks = append(marks, p.ID())
	}
	for _, listing := range []string{
		"ps --all --format container:{{.Names}}:{{.Labels}}", "volume ls --format volume:{{.Name}}:{{.Labels}}", "network ls --format network:{{.Name}}:{{.Labels}}",
	} {
		for line := range strings.Lines(harness.Docker(u.t, strings.Fields(listing)...)) {
			for _, mark := range marks {
				if strings.Contains(line, mark) {
					left = append(left, line)
				}
			}
		}
	}
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range environments {
		if variables, _ := os.ReadFile(file); strings.Contains(string(variables), "HOME="+u.Home+"\x00") {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			left = append(left, fmt.Sprintf("process:%s:%q", filepath.Dir(file), command))
		}
	}
	_ = filepath.WalkDir(u.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Type() == fs.ModeSocket || filepath.Dir(path) == u.Path("~/tmp")) {
			left = append(left, "file:"+path)
		}
		return nil
	})
	return append(left, u.ProgramSandboxes()...)
}

// state is the number of files in ~/.agentbox, and their bytes.
func (u *loadUser) state() (files int, bytes int64) {
	_ = filepath.WalkDir(u.Path("~/.agentbox"), func(_ string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			files, bytes = files+1, bytes+info.Size()
		}
		return nil
	})
	return files, bytes
}

// projectGauge watches the one running sandbox of the user's projects.
func (u *loadUser) projectGauge() *gauge {
	running := u.Sandboxes()
	require.Len(u.t, running, 1)
	return newGauge(u.t).watch("supervisor", running[0].Supervisor).watch("guest", firstProcessOf(u.t, running[0].ID))
}

func (u *loadUser) programGauge(id string) *gauge {
	return newGauge(u.t).watch("supervisor", processWith(u.t, "supervise-sandbox", "docker", id).Pid).watch("guest", firstProcessOf(u.t, "agentbox-"+id))
}

func firstProcessOf(t *testing.T, container string) (pid int) {
	require.NoError(t, json.Unmarshal([]byte(harness.Docker(t, "inspect", "--format", "{{.State.Pid}}", container)), &pid))
	return pid
}
