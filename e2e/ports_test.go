package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// greeter is a Perl program, which even the base image can run. It sends each client the address and port that it was given.
const greeter = `use IO::Socket::INET;
$SIG{TERM} = sub { exit };
my $server = IO::Socket::INET->new(LocalAddr => $ARGV[0], Listen => 5, ReuseAddr => 1) or die $!;
$| = 1; print "listening\n";
while (1) { my $client = $server->accept or next; print $client "$ARGV[0]\n"; close $client }
`

// greeting returns what a server on the host's loopback sends, or nothing if there is none.
func greeting(host string, port int) string {
	conn, err := net.Dial("tcp", net.JoinHostPort(host, fmt.Sprint(port)))
	if err != nil {
		return ""
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return strings.TrimSpace(string(text))
}

type forwardedPort struct {
	HostPort int `json:"host_port"`
	Port     int
	Service  string
	Sandbox  string
}

func forwardedPorts(t *testing.T, p *harness.Project, args ...string) (ports []forwardedPort) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox(append(append([]string{"port"}, args...), "--json")...).OK()), &ports))
	return ports
}

func TestPortsReachServersOnTheSandboxsLoopback(t *testing.T) {
	t.Parallel()
	taken := harness.Serve(t, nil)
	p := harness.New(t).Init().Configure(fmt.Sprintf(`
services: {agentbox: {ports: ["0:3000", "%d:3001", "53/udp"]}}
x-agentbox: {network: {host_ports: [%[1]d]}}`, taken.Port))
	p.Write("greeter.pl", greeter)
	p.Agentbox("port", "add", "3000").Fails("no sandbox is running", "agentbox run")
	assert.Equal(t, "[]", p.Agentbox("port", "list", "--json").OK())

	server := p.Start("run", "--", "sh", "-c", "perl greeter.pl 127.0.0.1:3000 & perl greeter.pl 127.0.0.1:4001 & cat")
	server.Expect("listening")
	server.Expect("listening")
	assert.Contains(t, server.Stderr(), fmt.Sprintf("port %d of this machine is taken", taken.Port))
	assert.Contains(t, server.Stderr(), "only TCP")
	listed := forwardedPorts(t, p, "list")
	require.Len(t, listed, 1)
	configured := listed[0].HostPort
	assert.Equal(t, "127.0.0.1:3000", greeting("127.0.0.1", configured))
	if probe, err := net.Listen("tcp", "[::1]:0"); err == nil { // not every machine has IPv6
		require.NoError(t, probe.Close())
		assert.Equal(t, "127.0.0.1:3000", greeting("::1", configured))
	}

	added := forwardedPorts(t, p, "add", "0:4000", "0:4001")
	require.Len(t, added, 2)
	assert.Empty(t, greeting("127.0.0.1", added[0].HostPort), "nothing listens there")
	assert.Equal(t, "127.0.0.1:4001", greeting("127.0.0.1", added[1].HostPort))
	assert.Contains(t, p.Agentbox("port", "list").OK(), fmt.Sprintf("localhost:%d", added[1].HostPort))

	p.Agentbox("port", "add", "0:5000", fmt.Sprintf("%d:5001", taken.Port)).Fails("is taken", "agentbox port add 0:5001")
	p.Agentbox("port", "add", fmt.Sprintf("0:%d", taken.Port)).Fails("host_ports")
	p.Agentbox("port", "add", "20000-29999").Fails("at most 1000")
	p.Agentbox("port", "add", "web").Fails("8080:3000")
	assert.Len(t, forwardedPorts(t, p, "list"), 3)

	p.Agentbox("port", "remove", fmt.Sprint(added[1].HostPort)).OK()
	assert.NotEqual(t, "127.0.0.1:4001", greeting("127.0.0.1", added[1].HostPort))
	p.Agentbox("port", "remove", fmt.Sprint(added[1].HostPort)).Fails("not forwarded")

	second := p.Hold("--new")
	inSecond := forwardedPorts(t, p, "add", "0:4002")[0].HostPort
	assert.Len(t, forwardedPorts(t, p, "remove", fmt.Sprint(added[0].HostPort), fmt.Sprint(inSecond)), 2, "one of each sandbox")
	second.End().OK()

	server.End().OK()
	assert.NotEqual(t, "127.0.0.1:3000", greeting("127.0.0.1", configured))
}

func TestInitOffersThePortsOfTheProjectsComposeFile(t *testing.T) {
	t.Parallel()
	const compose = `services: {db: {image: postgres, ports: ["5432:5432"]}, web: {build: ., ports: ["8080:80"]}}`
	p := harness.New(t)
	p.Write("compose.yaml", compose)
	assert.Contains(t, p.Agentbox("init", "--yes", "--no-agents", "--preset", "none").OK(), "5432 (db), 8080 (web)")
	assert.NotContains(t, p.Agentbox("net", "list").OK(), "host_ports")

	asked := p.Another("asked")
	asked.Write("compose.yaml", compose)
	terminal := asked.Terminal("init", "--no-agents", "--preset", "none")
	terminal.Expect("8080 (web)")
	terminal.Send(" \r")
	terminal.Wait().OK()
	assert.Contains(t, asked.Read(".agentbox/local.yml"), "\n    host_ports: [5432] ")
	assert.Contains(t, asked.Agentbox("net", "list").OK(), "localhost:5432")
}
