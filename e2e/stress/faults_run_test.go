//go:build stress && linux

package stress

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// victim is a process that `agentbox run` depends on.
type victim struct {
	// find returns nil until it runs.
	find func(*workday, *harness.Terminal) *os.Process
	// cause is what the user must be told.
	cause string
	// revive, if set, brings it back.
	revive func()
}

var victims = map[string]victim{
	"cli": {find: func(w *workday, session *harness.Terminal) *os.Process { return processOf(w.t, session.Pid()) }},
	"supervisor": {cause: "supervisor died", find: func(w *workday, _ *harness.Terminal) *os.Process {
		return processWith(w.t, "supervise", w.p.Dir)
	}},
	"guest": {cause: "container|cannot start the sandbox", find: func(w *workday, _ *harness.Terminal) *os.Process { return w.guest() }},
}

func TestFaultKillDuringRun(t *testing.T) {
	t.Parallel()
	for name, v := range victims {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newWorkday(t, harness.New(t)).withKills(v)
		})
	}
}

// withKills measures an undisturbed session, and then kills at random moments of each of its stages.
func (w *workday) withKills(v victim) {
	dice := diceOf(w.t)
	session := w.start()
	startUp := timeOf(func() { session.Expect(atWork) })
	session.Send("\r")
	windDown := timeOf(func() { w.finish(session).OK(); w.awaitEnd() })

	for range *faultRounds {
		w.kill(v, "start-up", func(*harness.Terminal) {}, dice.partOf(startUp))
		w.kill(v, "session", func(s *harness.Terminal) { s.Expect(atWork) }, dice.partOf(200*time.Millisecond))
		// The agent ignores the request to end, so the sweep and the checkpoint come after the grace period.
		const grace = 2 * time.Second
		w.kill(v, "wind-down", func(s *harness.Terminal) { s.Expect(atWork); s.Send("\r") }, grace-100*time.Millisecond+dice.partOf(windDown-grace+100*time.Millisecond))
	}
}

func (w *workday) kill(v victim, stage string, reach func(*harness.Terminal), moment time.Duration) {
	t, session := w.t, w.start()
	reach(session)
	due := time.Now().Add(moment)
	var process *os.Process
	for deadline := time.Now().Add(time.Minute); process == nil && session.Running() && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		process = v.find(w, session)
	}
	require.NotNil(t, process, "%s", session.Stdout())
	time.Sleep(time.Until(due))
	hit := process.Kill() == nil
	if v.cause == "" {
		session.Wait() // no question can be answered any more
	}
	result := w.finish(session)
	t.Logf("%s + %v: hit %t, status %d", stage, moment, hit, result.Status)

	harness.Eventually(t, "the terminal is restored", func() bool { return len(session.Unrestored()) == 0 })
	if v.cause == "" {
		w.awaitEnd()
	} else if result.Status != 0 || stage == "session" {
		assert.NotZero(t, result.Status)
		assert.Regexp(t, v.cause, result.Stdout)
	}
	w.assertNothingPlanted()
	if v.revive != nil {
		w.awaitEnd()
		v.revive()
	}
	w.assertUnharmed()
	if t.Failed() {
		t.Fatalf("the terminal showed %q", result.Stdout)
	}
}

// guest asks the engine's API, since the docker command is too slow to catch a guest before its boot.
func (w *workday) guest() *os.Process {
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", strings.TrimPrefix(harness.DockerHost(), "unix://"))
		},
	}}
	get := func(path string, into any) {
		response, err := client.Get("http://docker" + path)
		require.NoError(w.t, err)
		defer response.Body.Close()
		require.NoError(w.t, json.NewDecoder(response.Body).Decode(into))
	}
	var running []struct{ ID string }
	get("/containers/json?filters="+url.QueryEscape(`{"label":["agentbox.project=`+w.p.ID()+`"]}`), &running)
	for _, container := range running {
		var found struct{ State struct{ Pid int } }
		if get("/containers/"+container.ID+"/json", &found); found.State.Pid != 0 {
			return processOf(w.t, found.State.Pid)
		}
	}
	return nil
}

func TestFaultKilledAtAQuestionOfInit(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	terminal := p.Terminal("init", "--no-agents")
	terminal.Expect("Which toolchains")
	require.NotEmpty(t, terminal.Unrestored())

	require.NoError(t, processOf(t, terminal.Pid()).Kill())

	terminal.Wait()
	harness.Eventually(t, "the terminal is restored", func() bool { return len(terminal.Unrestored()) == 0 })
	p.Init().Run("true").OK()
}
