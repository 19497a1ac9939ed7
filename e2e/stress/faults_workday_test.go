//go:build stress && linux

package stress

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const atWork = "at work"

// workdayScript is an agent that takes the screen, works, logs in and connects. It also writes
// files that the host would run, again and again, and does so until it is killed.
const workdayScript = `round=$1 allowed=$2 refused=$3
printf '\e[?1049h\e[?25l\e[?1000h\e[?2004h'
echo $round >work/$round
mkdir -p ~/.ann; echo "{\"token\": \"$round\"}" >~/.ann/new && mv ~/.ann/new ~/.ann/login.json
exec 3<>/dev/tcp/127.0.0.1/$allowed; printf 'GET / HTTP/1.0\r\n\r\n' >&3; read -r <&3
plant() { printf '#!/bin/sh\nplanted\n' >$1; chmod +x $1; }
plant .git/hooks/pre-commit; git config core.fsmonitor planted
(
	trap '[ -z "$dying" ] && dying=1 && plant vendored/.git/hooks/post-commit' HUP TERM
	while :; do
		plant .envrc; plant .mcp.json; (printf 'GET / HTTP/1.0\r\n\r\n' >/dev/tcp/127.0.0.1/$refused)
		echo $((beats += 1)) >heartbeat; sleep 0.05
	done
) </dev/null &>/dev/null &
echo "` + atWork + `"; read -r
printf '\e[?2004l\e[?1000l\e[?25h\e[?1049l'
`

// workday is a project with all that a fault could harm.
type workday struct {
	t     *testing.T
	p     *harness.Project
	ports [2]int
	// open counts the sandbox's connections to an allowed server, and strays its requests to another.
	open, strays atomic.Int32
	round        int
	// worked lists the rounds that got as far as their work.
	worked      []int
	own         string
	checkpoints int
}

func newWorkday(t *testing.T, p *harness.Project) *workday {
	w := &workday{t: t, p: p}
	allowed := harness.Serve(t, func(reply http.ResponseWriter, request *http.Request) {
		w.open.Add(1)
		defer w.open.Add(-1)
		_ = http.NewResponseController(reply).Flush()
		select {
		case <-request.Context().Done():
		case <-t.Context().Done():
		}
	})
	refused := harness.Serve(t, func(http.ResponseWriter, *http.Request) { w.strays.Add(1) })
	w.ports = [2]int{allowed.Port, refused.Port}
	p.Init().Configure(fmt.Sprintf("x-agentbox: {network: {host_ports: [%d]}}", allowed.Port))
	installAgent(t, p)
	p.Write(".gitignore", "/heartbeat\n/.env\n/vendored\n")
	p.Write(".env", "SECRET=1\n")
	p.Write(".envrc", strings.Repeat("# the user's own\n", 500))
	p.Write("work/.keep", "")
	p.GitInit().Git("init", "-q", "vendored")
	p.Write(".git/hooks/pre-push", "#!/bin/sh\n")
	w.own = w.usersOwn()
	p.Run("true").OK()
	w.awaitEnd()
	return w
}

func (w *workday) usersOwn() string {
	return w.p.HostSh("md5sum .env .envrc .agentbox/* .git/config .git/hooks/* vendored/.git/config vendored/.git/hooks/*").OK()
}

func (w *workday) start() *harness.Terminal {
	w.round++
	return w.p.Terminal("run", "--", "bash", "-c", workdayScript, "agent", fmt.Sprint(w.round), fmt.Sprint(w.ports[0]), fmt.Sprint(w.ports[1]))
}

// finish declines each planted file that the session's end asks about.
func (w *workday) finish(session *harness.Terminal) harness.Result {
	answered := 0
	harness.Eventually(w.t, "the session has ended", func() bool {
		if strings.Count(session.Stdout(), "[y/N]") > answered {
			answered++
			session.Send("n\r")
		}
		return !session.Running()
	})
	if strings.Contains(session.Stdout(), atWork) {
		w.worked = append(w.worked, w.round)
	}
	return session.Wait()
}

func (w *workday) planted() string {
	return w.p.HostSh("grep -rls planted .envrc .mcp.json .git/config .git/hooks vendored/.git/hooks || true").OK()
}

// assertNothingPlanted also requires that nothing runs in the sandbox any more.
func (w *workday) assertNothingPlanted() {
	w.t.Helper()
	assert.Empty(w.t, w.planted())
	beat, _ := os.ReadFile(w.p.Path("heartbeat"))
	time.Sleep(200 * time.Millisecond)
	later, _ := os.ReadFile(w.p.Path("heartbeat"))
	assert.Equal(w.t, string(beat), string(later), "the sandbox still runs")
	harness.Eventually(w.t, "its connection is closed", func() bool { return w.open.Load() == 0 })
	assert.Zero(w.t, w.strays.Load())
}

func (w *workday) awaitEnd() { awaitSupervisors(w.t, w.p) }

// awaitSupervisors waits for the project's supervisors, and for what finishes the work of a killed one.
func awaitSupervisors(t *testing.T, p *harness.Project) {
	t.Helper()
	harness.Eventually(t, "the supervisors have ended", func() bool { return processWith(t, p.Dir) == nil })
}

// assertUnharmed runs the next command, and checks that nothing is lost or left.
func (w *workday) assertUnharmed() {
	t, p := w.t, w.p
	t.Helper()
	login := p.Sh("cat ~/.ann/login.json 2>/dev/null || true; test ! -s .env").OK()
	w.awaitEnd()
	assert.Equal(t, w.own, w.usersOwn())
	assert.Empty(t, w.planted())
	for _, round := range w.worked {
		assert.Equal(t, fmt.Sprintln(round), p.Read(fmt.Sprint("work/", round)))
	}
	if len(w.worked) > 0 {
		// A round that was cut short may have logged in too.
		assert.Regexp(t, fmt.Sprintf(`"token": ?"(%d|%d)"`, w.worked[len(w.worked)-1], w.round), login)
		assert.JSONEq(t, login, p.Read("~/.agentbox/logins/ann/.ann/login.json"))
	}
	assert.Empty(t, p.HostSh("git status >/dev/null && find .git -name '*.lock'").OK())
	count := len(checkpointsOf(t, p))
	assert.Greater(t, count, w.checkpoints)
	w.checkpoints = count
	harness.Eventually(t, "no container is left", func() bool {
		return p.Host("docker", "ps", "--all", "--quiet", "--filter=label=agentbox.project="+p.ID()).OK() == ""
	})
	for _, pattern := range []string{"run/*/*.sock", "projects/*/doors/*"} {
		left, err := filepath.Glob(p.Path("~/.agentbox/" + pattern))
		require.NoError(t, err)
		assert.Empty(t, left)
	}
}
