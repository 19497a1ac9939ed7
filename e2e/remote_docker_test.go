package e2e

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// farEngine is an engine behind a real sshd, on which none of the user's paths exist.
type farEngine struct {
	// Project has no engine but this one, which it has not chosen yet.
	*harness.Project
	host   string
	logins *atomic.Int32
}

// withoutOurFiles makes every mount of one of the user's paths fail, also on Podman, which tries to create them.
func withoutOurFiles(t *testing.T, p *harness.Project) *harness.Project {
	return throughRelay(t, p, strings.NewReplacer(), strings.NewReplacer(`"Source":"`+p.Scratch, `"Source":"/proc/far`+p.Scratch))
}

// newFarEngine gives ssh and sshd files of their own, since they find the usual ones through passwd and not HOME.
func newFarEngine(t *testing.T, presets ...string) farEngine {
	who := harness.DefaultUser()
	if harness.IsRoot() {
		who = harness.User{UID: 65534, GID: 65534, NoDocker: true} // ssh needs a user with a name
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	p := harness.NewAs(t, who).Init(presets...)
	blind := withoutOurFiles(t, p)
	far := farEngine{logins: new(atomic.Int32)}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	account, err := user.Current()
	require.NoError(t, err)
	ssh, err := exec.LookPath("ssh")
	require.NoError(t, err)
	dir := p.Path("~/ssh")
	p.Write("~/ssh/bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s/config \"$@\"\n", ssh, dir))
	p.Write("~/ssh/config", fmt.Sprintf("IdentityFile %[1]s/key\nIdentityAgent none\nUserKnownHostsFile %[1]s/known\nGlobalKnownHostsFile /dev/null\n"+
		"HostKeyAlias far\nKexAlgorithms curve25519-sha256\n", dir))
	p.Write("~/ssh/sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/key.pub\nAuthenticationMethods publickey\nStrictModes no\n"+
		"PermitUserRC no\nDisableForwarding yes\nForceCommand %[1]s/login\n", dir))
	p.Write("~/ssh/login", fmt.Sprintf("#!/bin/sh\nexec env -i HOME=%s PATH='%s' /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"\n", p.Scratch, os.Getenv("PATH")))
	p.In("~/ssh").HostSh(`for key in key host; do ssh-keygen -q -t ed25519 -N '' -f $key; done; echo "far $(cat host.pub)" > known`).OK()

	sshd, _ := exec.LookPath("sshd")
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			far.logins.Add(1)
			socket, _ := conn.(*net.TCPConn).File()
			server := exec.Command(cmp.Or(sshd, "/usr/sbin/sshd"), "-i", "-e", "-f", dir+"/sshd_config", "-o", "SetEnv=HOME="+p.Scratch)
			server.Stdin, server.Stdout = socket, socket
			if server.Start() == nil {
				go func() { _ = server.Wait() }()
			}
			_, _ = socket.Close(), conn.Close()
		}
	}()
	far.host = "ssh://" + account.Username + "@" + listener.Addr().String() + strings.TrimPrefix(blind.Host("printenv", "DOCKER_HOST").OK(), "unix://")
	far.Project = p.WithEnv("PATH="+dir+"/bin:"+p.Host("printenv", "PATH").OK(), "DOCKER_HOST=unix://"+p.Path("~/no-engine"))
	return far
}

func TestSandboxOnAnEngineBehindSSH(t *testing.T) {
	t.Parallel()
	far := newFarEngine(t, harness.AllPresets)
	p := far.WithEnv("DOCKER_HOST=" + far.host)
	b := createProgramBox(p)
	echoed := programBox{p.WithStdin("hi\n"), b.id}.sh("cat; exit 42")
	assert.Equal(t, []any{"hi\n", 42}, []any{echoed.Stdout, echoed.Status})
	waiting := p.Start(b.argv("exec", "--", "echo up; exec sleep 900")...)
	waiting.Expect("up")
	waiting.Signal(syscall.SIGINT)
	assert.Equal(t, 130, waiting.Wait().Status)
	shell := p.Terminal(b.argv("connect")...)
	shell.Send("stty size; exit\r")
	shell.Expect("45 150")
	p.Write("site/a/page", "text")
	b.do("upload", "site", "site").OK()
	b.do("download", "site", "back").OK()
	assert.Equal(t, "text", p.Read("back/a/page"))

	sentAt := b.sh("stat -c %i.%Z /dev/guest").OK()
	before := far.logins.Load()
	second := createProgramBox(p)
	assert.LessOrEqual(t, far.logins.Load()-before, int32(3), "logins for one create")
	assert.Equal(t, sentAt, second.sh("stat -c %i.%Z /dev/guest").OK(), "the guest is sent once")
	second.do("kill").OK()
	assertProgramGone(t, second)

	large := strings.Repeat("0123456789abcdef", 4<<20) // a local engine would take it through a door
	p.Write("large", large)
	b.do("upload", "large").OK()
	assert.Equal(t, fmt.Sprintf("%x  large", sha256.Sum256([]byte(large))), b.sh("sha256sum large").OK())

	b.do("exec", "--background", "--", "echo served > index.html; exec python3 -m http.server 8000").OK()
	url := b.do("url", "8000").OK()
	b.sh("chmod 0 /dev/guest").Fails("Read-only")
	b.sh(`mv /opt/agentbox /opt/moved && mkdir /opt/agentbox && cp /bin/false /opt/agentbox/guest`).OK()
	killProgramSupervisor(t, b)
	b.Project = far.Project // from a shell that names another engine
	assert.Equal(t, "again", b.sh("echo again").OK())
	harness.Eventually(t, "the server answers at its old address", func() bool { return programGet(url) == "served\n" })
	if harness.HasCgroups(t) {
		b.do("pause").OK()
		assert.Equal(t, "paused", harness.Docker(t, "inspect", "--format", "{{.State.Status}}", "agentbox-"+b.id))
		b.do("resume").OK()
	}
	b.do("kill").OK()
	assertProgramGone(t, b)
}

func TestDockerKeepsTheContractOverSSH(t *testing.T) {
	t.Parallel()
	far := newFarEngine(t)
	far.Write("~/ssh/config", far.Read("~/ssh/config")+"ControlMaster auto\nControlPersist 10\nControlPath "+far.Path("~/ssh/shared")+"\n")
	report := far.Agentbox("provider", "test", "docker", "--opt", "host="+far.host, "-T", "debian:13-slim")
	assert.Contains(t, report.OK(), " 0 failed")
	assert.Less(t, far.logins.Load(), int32(16), "the user's shared connection is used")
	far.Host("ssh", "-O", "exit", "far").OK()
	assert.Empty(t, far.ProgramSandboxes())
}

func TestSSHContextServesTemplatesButNoProject(t *testing.T) {
	t.Parallel()
	far := newFarEngine(t)
	p := far.WithEnv("DOCKER_HOST")
	p.Host("docker", "context", "create", "far", "--docker", "host="+far.host).OK()

	p.WithEnv("DOCKER_CONTEXT=far").Run("touch", "ran").Fails("does not see") // field case 10
	assert.False(t, p.Exists("ran"))

	p = withTemplates(t, far.WithEnv("AGENTBOX_PROVIDER_DOCKER__CONTEXT=far"))
	p.Agentbox("sandbox", "create", "--opt", "host="+far.host).Fails("both a host and a context")
	p.Write("web/Dockerfile", "FROM debian:13-slim\nCOPY note /note\n")
	p.Write("web/note", "from here")
	p.Write("web/template.yaml", "name: web\n")
	p.Agentbox("template", "build", "web").OK()
	b := createProgramBox(p, "-T", "web")
	assert.Equal(t, "from here", b.sh("cat /note").OK())
	b.do("kill").OK()
}

// A forwarded socket looks local.
func TestSandboxOnASocketThatDoesNotSeeOurFiles(t *testing.T) {
	t.Parallel()
	b := createProgramBox(withoutOurFiles(t, harness.New(t)), "-T", "debian:13-slim")
	assert.Equal(t, "hi", b.sh("echo hi").OK())
	b.do("kill").OK()
}

// The relay has the engine claim to be rootless, with no cgroups.
func TestEngineWithNoCgroupsSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	claims := strings.NewReplacer(`"SecurityOptions":[`, `"SecurityOptions":["name=rootless",`, `"CgroupVersion":"2"`, `"CgroupVersion":"1"`)
	p := throughRelay(t, harness.New(t), claims, strings.NewReplacer())
	created := p.Agentbox("sandbox", "create", "-T", "debian:13-slim", "--memory", "256")
	b := programBox{p, created.OK()}
	assert.Contains(t, created.Stderr, "cannot enforce the limits")
	assert.NotContains(t, b.do("info", "-j").OK(), "memory_mb")
	assertProgramError(t, b.do("pause", "-j"), 1, "E8004")
	b.do("kill").OK()
}

func TestFailureOfSSHReachesTheUser(t *testing.T) {
	t.Parallel()
	far := newFarEngine(t)
	far.Write("~/ask", "#!/bin/sh\ntouch \"$HOME/asked\"\n")
	p := far.WithEnv("SSH_ASKPASS="+far.Path("~/ask"), "SSH_ASKPASS_REQUIRE=force")
	fails := func(host string, phrases ...string) {
		t.Helper()
		p.Agentbox("sandbox", "create", "--opt", "host="+host, "-T", "debian:13-slim").Fails(append(phrases, host)...)
	}
	fails(far.host+"-stopped", "check that Docker runs there")
	p.Write("~/ssh/login", "#!/bin/sh\nPATH=/nowhere exec /bin/sh -c \"$SSH_ORIGINAL_COMMAND\"\n")
	fails(far.host, "not found", "install Docker there")
	p.Write("~/ssh/key.pub", "")
	fails(far.host, "Permission denied (publickey)", "ssh-agent")
	p.Write("~/ssh/known", "")
	fails(far.host, "Host key verification failed", "log in once")
	assert.False(t, p.Exists("~/asked"))
	assert.Empty(t, p.ProgramSandboxes())
}

func TestInterruptEndsACreateThatWaitsForSSH(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("~/bin/ssh", "#!/bin/sh\necho $PPID >> \"$HOME/callers\"\nuntil [ -e \"$HOME/release\" ]; do sleep 0.1; done\n")
	creating := p.WithEnv("PATH="+p.Path("~/bin")+":"+p.Host("printenv", "PATH").OK()).Start("sandbox", "create", "--opt", "host=ssh://127.0.0.1")
	harness.Eventually(t, "the command and its supervisor wait", func() bool { return p.Exists("~/callers") && strings.Count(p.Read("~/callers"), "\n") > 1 })
	creating.Signal(syscall.SIGINT)
	assert.Equal(t, 130, creating.Wait().Status)
	assert.Empty(t, p.ProgramSandboxes())
	p.Write("~/release", "")
	harness.Eventually(t, "both have ended", func() bool {
		return p.HostSh(`for pid in $(cat ~/callers); do ! grep -qs . /proc/$pid/cmdline || exit; done`).Status == 0
	})
}
