//go:build stress && linux

package stress

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

var suspension = flag.Duration("suspend", 10*time.Minute, "how long TestFaultSuspension keeps processes stopped")

// echoServer is a Perl program that returns each line to its sender, on port 3000.
const echoServer = `use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:3000", Listen => 5) or die $!;
$| = 1; print "listening\n";
while (my $client = $server->accept) { fork and next; print $client $_ while <$client>; exit }
`

// sleeper is a sandbox in use. Its test goes on in awake.
type sleeper struct {
	supervisor, cli *os.Process
	container       string
	awake           func(*testing.T)
}

// The sandboxes sleep side by side, in one test, so that they take up only one of the parallel slots.
func TestFaultSuspension(t *testing.T) {
	t.Parallel()
	sleepers := map[string]sleeper{}
	var wake []func()
	stop := func(process *os.Process) {
		require.NoError(t, process.Signal(syscall.SIGSTOP))
		resume := func() { _ = process.Signal(syscall.SIGCONT) }
		wake = append(wake, resume)
		t.Cleanup(resume)
	}
	for name, start := range map[string]func(*testing.T) sleeper{"a project's": projectSleeper, "a program's": programSleeper} {
		alone, all := start(t), start(t)
		sleepers[name+" supervisor"], sleepers[name+" whole machine"] = alone, all
		stop(alone.supervisor)
		stop(all.supervisor)
		stop(all.cli)
		harness.Docker(t, "pause", all.container)
		wake = append(wake, func() { harness.Docker(t, "unpause", all.container) })
	}

	time.Sleep(*suspension)

	for _, resume := range wake {
		resume()
	}
	for name, s := range sleepers {
		t.Run(name, s.awake)
	}
}

func projectSleeper(t *testing.T) sleeper {
	host := harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "from the host\n") })
	p := harness.New(t).Init().Configure(fmt.Sprintf("x-agentbox: {network: {host_ports: [%d]}}", host.Port))
	p.Write("echo.pl", echoServer)
	p.GitInit()
	terminal := p.Terminal("run", "--", "bash", "-c", fmt.Sprintf(`perl echo.pl &
		exec 3<>/dev/tcp/127.0.0.1/%d
		read -r typed; printf 'GET / HTTP/1.0\r\n\r\n' >&3; cat <&3
		echo "$typed" | tee typed.txt .envrc; read -r`, host.Port))
	terminal.Expect("listening")
	address := loopbackAddress(t, p.Agentbox("port", "add", "0:3000").OK())
	open := dialEcho(t, address)
	box := p.Sandboxes()[0]
	return sleeper{processOf(t, box.Supervisor), processOf(t, terminal.Pid()), box.ID, func(t *testing.T) {
		p := p.For(t)
		assertEchoes(t, open)
		dialEcho(t, address)
		terminal.Send("good morning\r")
		terminal.Expect("from the host")
		assert.Equal(t, box.ID, p.Sandboxes()[0].ID)
		p.Run("true").OK()
		terminal.Send("\r")
		harness.Eventually(t, "the session has ended", func() bool {
			if terminal.Running() && strings.HasSuffix(terminal.Stdout(), "[y/N] ") {
				terminal.Send("n\r")
			}
			return !terminal.Running()
		})
		terminal.Wait().OK()
		assert.Empty(t, terminal.Unrestored())
		assert.Equal(t, "good morning\n", p.Read("typed.txt"))
		assert.False(t, p.Exists(".envrc"), "the guards still work")
		p.Agentbox("undo", "--yes").OK()
		assert.False(t, p.Exists("typed.txt"))
		p.WaitGone()
	}}
}

func programSleeper(t *testing.T) sleeper {
	p := harness.New(t).Init(harness.AllPresets)
	id := p.Agentbox("sandbox", "create", "--timeout", fmt.Sprint(int((*suspension + 20*time.Minute).Seconds()))).OK()
	terminal := p.Terminal("sandbox", "exec", id, "--timeout", "0", "--", "bash", "-c", `perl -e "$0" & read -r typed; echo "got $typed"`, echoServer)
	terminal.Expect("listening")
	address := loopbackAddress(t, p.Agentbox("sandbox", "url", id, "3000").OK())
	open := dialEcho(t, address)
	return sleeper{processWith(t, "supervise-sandbox", "docker", id), processOf(t, terminal.Pid()), "agentbox-" + id, func(t *testing.T) {
		p := p.For(t)
		assertEchoes(t, open)
		dialEcho(t, address)
		terminal.Send("good morning\r")
		terminal.Expect("got good morning")
		terminal.Wait().OK()
		assert.Empty(t, terminal.Unrestored())
		assert.Equal(t, "again", p.Agentbox("sandbox", "exec", id, "--", "echo", "again").OK())
		p.Agentbox("sandbox", "kill", id).OK()
	}}
}

func loopbackAddress(t *testing.T, printed string) string {
	t.Helper()
	port := regexp.MustCompile(`(?:localhost|127\.0\.0\.1):(\d+)`).FindStringSubmatch(printed)
	require.NotNil(t, port, printed)
	return "127.0.0.1:" + port[1]
}

func dialEcho(t *testing.T, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	assertEchoes(t, conn)
	return conn
}

func assertEchoes(t *testing.T, conn net.Conn) {
	t.Helper()
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err := io.WriteString(conn, "ping\n")
	require.NoError(t, err)
	line, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "ping\n", line)
}
