//go:build cluster

package cluster

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestContract(t *testing.T) {
	u := newTenant(t)
	var report struct {
		Failed  int
		Results []struct{ Name, Outcome string }
	}
	printed := u.Agentbox("provider", "test", "kubernetes", "--json").OK()
	require.NoError(t, json.Unmarshal([]byte(printed), &report))
	assert.Len(t, report.Results, 18)
	assert.Zero(t, report.Failed, printed)
	for _, result := range report.Results {
		if strings.HasPrefix(result.Outcome, "skip") {
			assert.Contains(t, []string{"test_pause_resume", "test_secret_options_are_redacted_from_errors"}, result.Name)
		}
	}
	u.awaitNoObjects()
}

func TestEverydayCommands(t *testing.T) {
	u := newTenant(t)
	created := u.sandbox("create", "-e", "GREETING=hello")
	id := created.OK()
	assert.NotContains(t, created.Stderr, "agentbox:")

	piped := u.WithStdin("typed\n").Agentbox("sandbox", "exec", id, "--", "sh", "-c", "cat; echo $GREETING >&2; exit 3")
	assert.Equal(t, []any{"typed\n", "hello\n", 3}, []any{piped.Stdout, piped.Stderr, piped.Status})

	sleeper := u.Start("sandbox", "exec", id, "--", "sh", "-c", "echo up; exec sleep 100")
	sleeper.Expect("up")
	sleeper.Signal(syscall.SIGINT)
	assert.Equal(t, 130, sleeper.Wait().Status)

	noise := make([]byte, 8<<20)
	_, _ = rand.Read(noise)
	u.Write("src/deep/noise", string(noise))
	u.sandbox("upload", id, "src", "copy").OK()
	u.sandbox("download", id, "copy", "back").OK()
	assert.Zero(t, strings.Compare(string(noise), u.Read("back/deep/noise")))

	shell := u.Terminal("sandbox", "connect", id)
	shell.Send("echo $((6*7)) $(tty); exit\r")
	shell.Expect("42 /dev/pts/")
	assert.Zero(t, shell.Wait().Status)

	u.sandbox("exec", id, "--background", "--", "perl", "-MIO::Socket::INET", "-e",
		`$s = IO::Socket::INET->new(Listen => 1, LocalPort => 80); while ($c = $s->accept) { sysread $c, $_, 9999; print $c "HTTP/1.0 200 OK\r\n\r\nserved"; close $c }`).OK()
	address := u.sandbox("url", id, "80").OK()
	harness.Eventually(t, "the server's answer", func() bool { return u.Host("curl", "--silent", address).Stdout == "served" })

	assert.Contains(t, u.sandbox("system", "info", id).OK(), "Debian")
	u.sandbox("pause", id).Fails("sandbox.pause")

	bare := strings.TrimPrefix(id, "kubernetes:")
	assert.Contains(t, u.sandbox("list", "-q").OK(), bare)
	assert.Empty(t, u.sandbox("list", "-q", "--provider", "docker").OK())
	u.sandbox("info", "docker:"+bare).Fails("kubernetes:" + bare)

	assert.Empty(t, u.kubectl("logs", "job/agentbox-"+bare, "--all-containers"))
	u.sandbox("kill", id).OK()
	assert.NotContains(t, u.only("pods", ".status.containerStatuses[*].state"), "running")
	u.awaitNoObjects()
	assert.Empty(t, u.ProgramSandboxes())
	assert.Empty(t, u.Read("~/.agentbox/sandboxes/supervisor.log"))
}

func TestPodIsConfinedAndGoesOutOnlyThroughTheAllowlist(t *testing.T) {
	u := newTenant(t)
	internet := harness.BehindProxy(t, u.Project, "", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "this is ", r.Host) })
	u.Project = internet.Project.WithEnv("NO_PROXY=10.99.0.1") // the API server
	u.Agentbox("net", "allow", "--global", "allowed.example.com").OK()
	u.kubectl("create", "service", "clusterip", "neighbour", "--tcp=80")
	u.apply(fmt.Sprintf("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: %s}\nhandler: runc", u.namespace))
	id := u.sandbox("create", "--cpu", "0.4", "--memory", "200", "-e", "TOKEN=canary", "--opt", "runtime_class="+u.namespace).OK()

	assert.Equal(t, u.namespace, u.only("pods", ".spec.runtimeClassName"))
	assert.JSONEq(t, `{"limits": {"cpu": "400m", "memory": "200Mi"}, "requests": {"cpu": "100m", "memory": "200Mi"}}`, u.only("pods", ".spec.containers[0].resources"))
	assert.Equal(t, "209715200", u.sh(id, "cat /sys/fs/cgroup/memory.max || cat /sys/fs/cgroup/memory/memory.limit_in_bytes"))
	assert.NotContains(t, u.kubectl("get", "jobs,pods", "-o", "yaml"), "canary")
	assert.NotContains(t, u.sh(id, "test ! -e /var/run/secrets; env"), "NEIGHBOUR")
	assert.Equal(t, "CapBnd:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2",
		u.sandbox("exec", id, "--user", "user", "--", "grep", "-E", "^(CapBnd|NoNewPrivs|Seccomp):", "/proc/self/status").OK())
	assert.Equal(t, "0", u.sh(id, `echo $((0x$(awk '/^CapBnd/ {print $2}' /proc/self/status) >> 12 & 1))`), "root has no NET_ADMIN")

	label := u.only("pods", `.metadata.labels.agentbox\.sandbox`)
	assert.JSONEq(t, `{"podSelector": {"matchLabels": {"agentbox.sandbox": "`+label+`"}}, "policyTypes": ["Ingress", "Egress"]}`, u.only("networkpolicies", ".spec"))
	assert.Equal(t, "down", u.sh(id, "cat /sys/class/net/eth0/operstate"))

	get := func(host string) string {
		return u.sh(id, fmt.Sprintf(`exec 3<>/dev/tcp/%s/80; printf 'GET / HTTP/1.0\r\nHost: %[1]s\r\n\r\n' >&3; cat <&3`, host))
	}
	assert.Contains(t, get("allowed.example.com"), "this is allowed.example.com")
	assert.Contains(t, get("other.example.com"), " 403 ")
	assert.NotContains(t, strings.Join(internet.Asked(), " "), "other.example.com")
	archive := u.sh(id, `apt-get indextargets --no-release-info --format '$(REPO_URI)' | head -n 1 | cut -d / -f 3`)
	assert.Contains(t, u.Read("~/.agentbox/sandboxes/"+label+"/sandbox.json"), archive, "the image's own registry is allowed")
}

func TestImageWithNoShell(t *testing.T) {
	u := newTenant(t)
	created := u.sandbox("create", "-T", "localhost/bare:1")
	u.sandbox("exec", created.OK(), "--", "/bin/sleep", "0").OK()
	assert.NotContains(t, created.Stderr, "agentbox:")
}

func (u tenant) killSupervisor(id string) {
	pid := u.processOf("supervise-sandbox", strings.TrimPrefix(id, "kubernetes:"))
	require.NoError(u.t, syscall.Kill(pid, syscall.SIGKILL))
	harness.Eventually(u.t, "the supervisor's end", func() bool {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		return len(line) == 0
	})
}

func (u tenant) deadline() int {
	seconds, err := strconv.Atoi(u.only("jobs", ".spec.activeDeadlineSeconds"))
	require.NoError(u.t, err)
	return seconds
}

func TestAnotherSupervisorFindsTheSandboxFromAShellWithNoKubeconfig(t *testing.T) {
	u := newTenant(t)
	u.HostSh("mv ~/.kube/config elsewhere").OK()
	id := u.WithEnv("KUBECONFIG=elsewhere").Agentbox("sandbox", "create").OK()
	pid := u.sandbox("exec", id, "--background", "--", "sleep", "1000").OK()
	u.killSupervisor(id)
	u.Write("elsewhere", strings.Replace(u.Read("elsewhere"), "current-context: mine", "current-context: another", 1))

	assert.Equal(t, "sleep", u.sh(id, "cat /proc/"+pid+"/comm"))
	u.sandbox("process", "signal", id, pid).OK()
	u.sandbox("timeout", id, "7200").OK()
	assert.Greater(t, u.deadline(), 7200)
	u.sandbox("kill", id).OK()
	u.awaitNoObjects()
}

func TestClusterEndsTheSandboxWithNoSupervisorAndAStoppedGuest(t *testing.T) {
	u := newTenant(t)
	id := u.sandbox("create").OK()
	guest := u.processOf("lasting", strings.TrimPrefix(u.only("pods", ".status.containerStatuses[0].containerID"), "containerd://"))
	u.sandbox("timeout", id, "10").OK()
	u.killSupervisor(id)
	require.NoError(t, syscall.Kill(guest, syscall.SIGSTOP))

	u.awaitNoObjects()
	assert.ErrorIs(t, syscall.Kill(guest, 0), syscall.ESRCH)
	assert.Contains(t, u.only("events", ".reason"), "DeadlineExceeded")
	u.HostSh("rm ~/.kube/config").OK()
	assert.Empty(t, u.sandbox("list", "-q").OK())
	harness.Eventually(t, "no record", func() bool { return len(u.ProgramSandboxes()) == 0 })
}
