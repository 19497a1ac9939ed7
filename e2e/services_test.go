package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func serviceContainer(t *testing.T, p *harness.Project, name string) string {
	t.Helper()
	return harness.Docker(t, "ps", "--quiet", "--filter=label=agentbox.project="+p.ID(), "--filter=label=com.docker.compose.service="+name)
}

// askGreeter returns a script that prints what a greeter sends.
func askGreeter(host string, port int) string {
	return fmt.Sprintf("cat </dev/tcp/%s/%d\n", host, port)
}

// withGreeter adds a service `web`, of the base image, that greets on port 8080, with more keys of its own.
func withGreeter(p *harness.Project, keys, rest string) *harness.Project {
	p.Write(".agentbox/greeter.pl", greeter)
	return p.Configure(fmt.Sprintf(`
configs: {greeter: {file: .agentbox/greeter.pl}}
services:
  web:
    image: debian:13-slim
    configs: [greeter]
    command: [perl, /greeter, "0.0.0.0:8080"]
    %s
%s`, keys, rest))
}

func TestServicePostgresStartsFirstAndKeepsItsData(t *testing.T) {
	t.Parallel()
	dockerfile, err := os.ReadFile("testdata/postgres/Dockerfile")
	require.NoError(t, err)
	p := harness.New(t).Init()
	p.Write(".agentbox/db/Dockerfile", string(dockerfile))
	p.Write("sql/schema.sql", "create table if not exists starts (n serial); insert into starts default values;")
	p.Configure(`
x-agentbox: {network: {mode: none}}
services:
  agentbox:
    depends_on: {migrate: {condition: service_completed_successfully}}
  db:
    build: .agentbox/db
    image: project-postgres
    healthcheck: {test: [CMD, pg_isready, -h, localhost], interval: 300ms, start_period: 60s}
  migrate:
    image: project-postgres
    command: psql -h db -v ON_ERROR_STOP=1 -f /sql/schema.sql
    volumes: [./sql:/sql]
    depends_on: {db: {condition: service_healthy}}`)
	// The smallest client of PostgreSQL's protocol: log in, ask, and leave.
	p.Write("query.pl", `use IO::Socket::INET;
my $db = IO::Socket::INET->new("db:5432") or die $!;
sub message { print $db $_[0], pack("N", 4 + length $_[1]), $_[1] }
message("", pack("N", 3 << 16) . "user\0postgres\0\0"); message("Q", "select 'starts=' || count(*) from starts\0"); message("X", "");
undef $/; print <$db> =~ /(starts=\d+)/;`)

	assert.Equal(t, "starts=1", p.Run("perl", "query.pl").OK())
	p.WaitGone()
	assert.Equal(t, "starts=2", p.Run("perl", "query.pl").OK())
	p.Agentbox("stop").OK()
	assert.Empty(t, p.Containers())
	assert.Empty(t, p.Networks())
}

func TestServicesOnOnePortReachEachOtherByName(t *testing.T) {
	t.Parallel()
	const server = `
    image: debian:13-slim
    command: [perl, -MIO::Socket::INET, -e, '$$SIG{TERM} = sub { exit }; $$l = IO::Socket::INET->new(LocalPort => 80, Listen => 9, ReuseAddr => 1); while ($$c = $$l->accept) { print $$c "$$ENV{NAME}\n"; close $$c }']
    healthcheck: {test: [CMD, bash, -c, "test $${#0} = 4 && cat </dev/tcp/localhost/80", "a  b"], interval: 100ms, start_period: 60s}`
	const services = `
volumes: {notes: {}}
services:
  agentbox: {volumes: [notes:/notes]}
  one:` + server + `
    environment: {NAME: first}
  two:` + server + `
    environment: {NAME: second}
    networks: {back: {aliases: [Second.test]}}
  client:
    image: debian:13-slim
    networks: [default, back]
    extra_hosts: [given.test=127.0.0.9]
    volumes: [notes:/notes]
    command: [bash, -c, "exec >/notes/heard; cat </dev/tcp/one/80; cat </dev/tcp/second.test/80; : </dev/tcp/one/81 || echo closed; getent hosts given.test | cut -d' ' -f1"]
    depends_on: {one: {condition: service_healthy}, two: {condition: service_healthy}}
  last:
    image: debian:13-slim
    network_mode: service:one
    command: [getent, hosts, one]
    depends_on: {client: {condition: service_completed_successfully}}
networks: {back: {}}`
	p := harness.New(t).Init().Configure(services)
	defer p.Hold().End()

	assert.Equal(t, "first\nsecond", p.Sh(askGreeter("one", 80)+askGreeter("two", 80)).OK())
	assert.Equal(t, "first\nsecond\nclosed\n127.0.0.9", p.Run("cat", "/notes/heard").OK())

	one := serviceContainer(t, p, "one")
	p.Configure(strings.Replace(services, "NAME: second", "NAME: changed", 1))
	assert.Equal(t, "first\nchanged\nclosed\n127.0.0.9", p.Agentbox("run", "--new", "--", "cat", "/notes/heard").OK())
	assert.Equal(t, one, serviceContainer(t, p, "one"))
}

func TestServicesAreSharedUntilTheLastSandboxEnds(t *testing.T) {
	t.Parallel()
	p := withGreeter(harness.New(t).Init(), `ports: ["0:8080"]
    container_name: Legacy_Web
    volumes: [notes:/notes]
    pre_stop: [{command: [sh, -c, "echo stopped >> /notes/log"]}]
    networks: {default: {aliases: [api.example.test]}}`, "volumes: {notes: {}}")
	internet := harness.BehindProxy(t, p, "", func(http.ResponseWriter, *http.Request) {})
	p = internet.Project

	first := p.Hold()
	web := serviceContainer(t, p, "web")
	assert.Equal(t, strings.Repeat("0.0.0.0:8080\n", 3),
		p.Sh(askGreeter("web", 8080)+askGreeter("API.example.test", 8080)+askGreeter("legacy_web", 8080)).Stdout)
	assert.Empty(t, p.Sh(askGreeter("web", 80)).Stdout)
	assert.Empty(t, internet.Asked(), "a service's name stays off the host")

	second := p.Hold("--new")
	assert.Equal(t, web, serviceContainer(t, p, "web"))
	assert.Empty(t, second.Stderr())
	before := forwardedPorts(t, p, "list")
	require.Len(t, before, 1)
	assert.Equal(t, "0.0.0.0:8080", greeting("127.0.0.1", before[0].HostPort))

	first.End().OK()
	harness.Eventually(t, "the second sandbox forwards the service's port", func() bool {
		after := forwardedPorts(t, p, "list")
		return len(after) == 1 && after[0].Sandbox != before[0].Sandbox && greeting("127.0.0.1", after[0].HostPort) == "0.0.0.0:8080"
	})
	assert.Equal(t, web, serviceContainer(t, p, "web"))

	// The next sandbox starts while the last one's services stop.
	second.End().OK()
	third := p.Hold()
	assert.Equal(t, "0.0.0.0:8080", p.Sh(askGreeter("web", 8080)).OK())

	require.NoError(t, syscall.Kill(p.Sandboxes()[0].Supervisor, syscall.SIGKILL))
	third.Wait()
	harness.Eventually(t, "a command removes what the killed supervisor left", func() bool {
		p.In(p.Scratch).Agentbox("ps").OK()
		return len(p.Networks())+len(p.Containers()) == 0
	})
	p.WaitGone()
	p.Configure("{services: {agentbox: {volumes: [notes:/notes]}}, volumes: {notes: {}}}")
	assert.Contains(t, p.Run("cat", "/notes/log").OK(), "stopped")
}

func TestServiceReachesNeitherTheHostNorItsSecrets(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().GitInit()
	p.Write("~/.docker/config.json", `{"proxies": {"default": {"httpProxy": "http://user:proxy-password@proxy.example.test"}}}`)
	p.Write(".agentbox/masked-dirs", "node_modules\n")
	for _, name := range []string{".env", "api/.env", "node_modules/host-only"} {
		p.Write(name, "host-secret")
	}
	p.Write("site/page", "shared")
	defer withGreeter(p, "volumes: [.:/app, ./site:/site]", "").Hold().End()
	web := serviceContainer(t, p, "web")
	inService := func(script string) string { return harness.Docker(t, "exec", web, "bash", "-c", script+"\ntrue") }

	t.Run("network", func(t *testing.T) {
		var reached atomic.Bool
		listener, err := net.Listen("tcp", ":0")
		require.NoError(t, err)
		defer listener.Close()
		go func() {
			if _, err := listener.Accept(); err == nil {
				reached.Store(true)
			}
		}()
		datagrams, err := net.ListenUDP("udp4", &net.UDPAddr{})
		require.NoError(t, err)
		defer datagrams.Close()
		go func() {
			if _, err := datagrams.Read(make([]byte, 1)); err == nil {
				reached.Store(true)
			}
		}()
		subnet := &net.IPNet{IP: net.IPv4(198, 19, 0, 0), Mask: net.CIDRMask(16, 32)} // a hub's
		if !harness.IsPodman(t) {
			network := p.Networks()[0]
			assert.Equal(t, "true", harness.Docker(t, "network", "inspect", "--format={{.Internal}}", network))
			_, subnet, err = net.ParseCIDR(harness.Docker(t, "network", "inspect", "--format={{(index .IPAM.Config 0).Subnet}}", network))
			require.NoError(t, err)
			assert.Equal(t, "[127.0.0.1]", harness.Docker(t, "inspect", "--format={{.HostConfig.DNS}}", web))
			assert.Empty(t, inService("grep -v 'lo$' /proc/net/if_inet6"))
		} else {
			hub := harness.Docker(t, "ps", "--quiet", "--filter=label=agentbox.project="+p.ID(), "--filter=label=agentbox.role=hub")
			assert.ElementsMatch(t, []string{"lo", "hub", "veth0"}, strings.Fields(harness.Docker(t, "exec", hub, "ls", "/sys/class/net")))
			assert.ElementsMatch(t, []string{"lo", "eth0"}, strings.Fields(inService("ls /sys/class/net")))
		}
		addresses, err := net.InterfaceAddrs()
		require.NoError(t, err)
		var dial string
		for _, address := range addresses {
			ip := address.(*net.IPNet).IP
			assert.False(t, subnet.Contains(ip), "the host has the address %s on the services' network", ip)
			if ip.To4() != nil && !ip.IsLinkLocalUnicast() {
				dial += fmt.Sprintf("timeout 1 bash -c ': </dev/tcp/%s/%d && echo connected' &\n", ip, listener.Addr().(*net.TCPAddr).Port)
				// This one skips the routing table, as any user may.
				dial += fmt.Sprintf(`perl -MSocket -e 'socket S, AF_INET, SOCK_DGRAM, 0; setsockopt S, SOL_SOCKET, 25, "eth0";
					send S, "x", MSG_DONTROUTE, sockaddr_in(%d, inet_aton("%s")); sleep 1' &`+"\n", datagrams.LocalAddr().(*net.UDPAddr).Port, ip)
			}
		}
		assert.Empty(t, inService(dial+"wait"))
		assert.False(t, reached.Load())

		// Older engines leave a default route, to an address on the network that nothing has.
		answering := inService(`awk 'NR == FNR { if (FNR > 1 && $3 != "0x0") { split($1, a, "."); live[sprintf("%02X%02X%02X%02X", a[4], a[3], a[2], a[1])] } next }
			$3 in live' /proc/net/arp /proc/net/route`)
		assert.Empty(t, answering, "routes whose gateway answers")
		assert.Empty(t, inService(`perl -e 'print "raw" if socket my $s, 17, 3, 0'`))
		assert.NotContains(t, inService("env"), "proxy-password")
	})

	t.Run("files", func(t *testing.T) {
		const leaks = "grep -rl host-secret /app /site"
		assert.Equal(t, "shared", inService("cat /app/site/page; ls -A /app/.git"))
		assert.Empty(t, inService(leaks+"; touch /app/planted /site/planted /app/.git/planted"))
		assert.False(t, p.Exists("planted") || p.Exists("site/planted") || p.Exists(".git/planted"))

		p.Replace(".env", "host-secret again")
		p.Write("site/.env.local", "host-secret")
		p.For(t).Sh("mv api site/ 2>/dev/null || true; echo built > node_modules/module").OK()
		assert.Equal(t, "built", inService(leaks+"; cat /app/node_modules/module"))
	})
}

func TestServiceThatFailsShowsItsLog(t *testing.T) {
	t.Parallel()
	const services = `
services:
  broken: {image: "debian:13-slim", command: [sh, -c, 'printf "\033[2Jno such table\n" >&2; exit 3']}
  finished: {image: "debian:13-slim", command: ["true"]}
`
	p := harness.New(t).Init().Configure(services + `
  sick:
    image: debian:13-slim
    command: [perl, -e, '$$SIG{TERM} = sub { exit }; sleep']
    healthcheck: {test: 'echo not ready; false', interval: 100ms, retries: 1}`)
	terminal := p.Terminal("run", "--", "touch", "ran")
	terminal.Expect("service sick")
	result := terminal.Wait()
	assert.NotZero(t, result.Status)
	for _, text := range []string{"service broken ended with status 3", "no such table", `service sick fails its health check ("not ready")`} {
		assert.Contains(t, result.Stdout, text)
	}
	assert.NotContains(t, result.Stdout, "\x1b[2J")
	assert.NotContains(t, result.Stdout, "finished ended")
	assert.False(t, p.Exists("ran"))

	result = p.Configure(services + "  agentbox: {depends_on: {broken: {condition: service_started, required: false}}}").Run("true")
	result.OK()
	assert.Contains(t, result.Stderr, "the optional service broken ended with status 3")
}

func TestHooksAndProvidersAreHonoured(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("~/provider", `#!/bin/sh
case "$*" in *metadata*) exit ;; esac
echo "$3 $4 $5" >> "$HOME/provider.log"
echo '{"type": "setenv", "message": "URL=https://cloud.example.test"}'
`)
	p.Configure(fmt.Sprintf(`
services:
  cloud:
    provider: {type: %q, options: {size: small}}
  agentbox:
    depends_on: [cloud]
    post_start:
      - command: [sh, -c, 'echo "$$(id -u) $$CLOUD_URL $$NOTE" > started']
        environment: {NOTE: noted}
      - {command: touch /etc/by-root, user: root}
    pre_stop:
      - command: [sh, -c, 'cp /etc/by-root stopped; echo too late; exit 4']`, p.Path("~/provider")))

	result := p.Sh(`cat started; echo "$CLOUD_URL"; test ! -e stopped`)
	assert.Equal(t, fmt.Sprintf("%d https://cloud.example.test noted\nhttps://cloud.example.test", p.UIDInside()), result.OK())
	assert.True(t, p.Exists("stopped"))
	assert.Contains(t, result.Stderr, "exit status 4\ntoo late")
	p.Agentbox("stop").OK()
	assert.Equal(t, "up --size=small cloud\ndown --size=small cloud\n", p.Read("~/provider.log"))

	p.Configure(`services: {agentbox: {post_start: [{command: [sh, -c, "echo no luck; exit 1"]}]}}`).Run("true").Fails("post_start", "no luck")
}
