//go:build stress

package stress

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// waitingScript ends only when it gets a word, so that all copies of it run at once.
func waitingScript(i int) []string {
	return []string{"-c", `echo ready; read word; echo "$word of $0"; echo "error of $0" >&2; exit $(($0 % 100))`, fmt.Sprint(i)}
}

func commandsThroughCLI(t *testing.T, p *harness.Project, g *gauge, start ...string) func(int) {
	return func(count int) {
		running := make([]*harness.Process, count)
		for i := range running {
			running[i] = p.Start(append(start, waitingScript(i)...)...)
		}
		for _, process := range running {
			process.Expect("ready\n")
		}
		g.read(fmt.Sprint("with ", count, " running"))
		atOnce(t, count, func(i int) {
			running[i].Send(fmt.Sprintln("input", i))
			result := running[i].End()
			assert.Equal(t, []any{fmt.Sprintf("ready\ninput %d of %[1]d\n", i), fmt.Sprintln("error of", i), i % 100},
				[]any{result.Stdout, result.Stderr, result.Status})
		})
	}
}

func TestLoadOfSessionsInAProject(t *testing.T) {
	u := newLoadUser(t)
	held := u.GitInit().Hold()
	g := u.projectGauge()
	g.assertFlat("run", size(1000), commandsThroughCLI(t, u.Project, g, "run", "--", "sh"))
	held.End().OK()
	u.assertNothingLeft()
}

func TestLoadOfCommandsThroughTheCLI(t *testing.T) {
	u := newLoadUser(t)
	id := u.newProgram()
	g := u.programGauge(id)
	g.assertFlat("sandbox exec", size(1000), commandsThroughCLI(t, u.Project, g, "sandbox", "exec", id, "--timeout", "0", "--", "sh"))
	u.Agentbox("sandbox", "kill", id).OK()
	u.assertNothingLeft()
}

type commandStream struct {
	io.ReadCloser
	pid string
}

func TestLoadOfCommandsThroughHTTP(t *testing.T) {
	u, count := newLoadUser(t), size(1000)
	api := u.startAPI()
	id := u.remember(api.create())
	g := u.programGauge(id).watch("engine", api.PID)
	startAll := func(count int, command func(i int) object) []commandStream {
		streams := make([]commandStream, count)
		atOnce(t, count, func(i int) {
			response := api.send("POST", "/"+id+"/commands/stream", command(i)) //nolint:bodyclose // each caller does
			require.Equal(t, http.StatusOK, response.StatusCode)
			streams[i] = commandStream{response.Body, response.Header.Get("X-Process-Id")}
		})
		return streams
	}
	awaitNoSleeper := func() {
		harness.Eventually(t, "the commands have ended", func() bool {
			return api.run(id, "grep -sx sleep /proc/*/comm") == ""
		})
	}

	g.assertFlat("commands", count, func(count int) {
		streams := startAll(count, func(i int) object { return object{"cmd": "sh", "args": waitingScript(i), "timeout": 0} })
		g.read(fmt.Sprint("with ", count, " running"))
		atOnce(t, count, func(i int) {
			defer streams[i].Close()
			api.call("POST", "/"+id+"/processes/"+streams[i].pid+"/stdin", object{"data": fmt.Sprintln("input", i)})
			events, err := io.ReadAll(streams[i])
			require.NoError(t, err)
			for _, part := range []string{fmt.Sprintf(`input %d of %[1]d\n"`, i), fmt.Sprintf(`"error of %d\n"`, i), fmt.Sprintf(`"exit_code":%d,`, i%100)} {
				assert.Contains(t, string(events), part)
			}
		})
	})
	g.assertFlat("clients that leave", count, func(count int) {
		for _, stream := range startAll(count, func(int) object { return object{"cmd": "trap '' HUP; sleep 3600; :", "timeout": 0} }) {
			_ = stream.Close()
		}
		awaitNoSleeper()
	})
	g.assertFlat("timeouts", count, func(count int) {
		atOnce(t, count, func(int) {
			_, reply := api.try("POST", "/"+id+"/commands/run", object{"cmd": "sleep 3600; :", "timeout": 5})
			assert.Contains(t, reply, "E3001")
		})
		awaitNoSleeper()
	})
	api.call("DELETE", "/"+id, nil)
	u.Agentbox("engine", "stop").OK()
	u.assertNothingLeft()
}

// The guest's own threads count towards the limit, and its runtime aborts if it is refused one.
func TestLoadPastTheProcessLimit(t *testing.T) {
	u, count := newLoadUser(t), size(1000)
	api, id := u.startAPI(), u.newProgram()
	harness.Docker(t, "update", "--pids-limit", fmt.Sprint(30+count/5), "agentbox-"+id)
	var refused atomic.Int64
	u.programGauge(id).assertFlat("commands", count, func(count int) {
		atOnce(t, count, func(int) {
			status, reply := api.try("POST", "/"+id+"/commands/run", object{"cmd": "sleep 3600", "shell": false, "timeout": 5})
			if strings.Contains(reply, "process limit") {
				refused.Add(1)
			} else {
				assert.Contains(t, reply, "E3001", "status %d", status)
			}
		})
	})
	t.Logf("%d commands were refused", refused.Load())
	assert.Positive(t, refused.Load())
	assert.Equal(t, "alive\n", api.run(id, "echo alive"))
	api.call("DELETE", "/"+id, nil)
	u.Agentbox("engine", "stop").OK()
	u.assertNothingLeft()
}
