package e2e

import (
	"crypto/sha256"
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// Field case 21, in a sandbox that this command starts.
func TestPipedInputAndStatusPassWithNothingAdded(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	result := p.HostSh(`echo hi | agentbox run -- sh -c 'cat; exit 42'`)

	assert.Equal(t, "hi\n", result.Stdout)
	assert.Equal(t, 42, result.Status)
	assert.Empty(t, result.Stderr)
}

func TestStandardFilesBehaveAsForALocalCommand(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()

	t.Run("stdout and stderr stay apart", func(t *testing.T) {
		result := p.For(t).Sh("printf out; printf err >&2; echo by-name >/dev/stderr; echo by-name >/dev/stdout")
		assert.Equal(t, "outby-name\n", result.Stdout)
		assert.Equal(t, "errby-name\n", result.Stderr)
	})
	t.Run("binary input arrives unchanged", func(t *testing.T) {
		data := make([]byte, 16<<20)
		_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
		result := p.For(t).WithStdin(string(data)).Run("cat")
		require.Zero(t, result.Status, result.Stderr)
		assert.Equal(t, sha256.Sum256(data), sha256.Sum256([]byte(result.Stdout)))
	})
	t.Run("Docker's detach keys are data", func(t *testing.T) {
		session := p.For(t).Start("run", "--", "cat")
		for _, key := range []string{"\x10", "\x11"} {
			session.Send(key)
			assert.Empty(t, session.Expect(key))
		}
		session.End().OK()
	})
	t.Run("no output is lost at exit", func(t *testing.T) {
		assert.Equal(t, "3000000", p.For(t).HostSh("agentbox run -- head -c 3000000 /dev/zero | (sleep 0.3; wc -c)").OK())
	})
	t.Run("a command that leaves its input unread returns", func(t *testing.T) {
		assert.Equal(t, "y", p.For(t).HostSh("yes | agentbox run -- head -n 1").OK())
	})
	t.Run("a closed output ends the command quietly", func(t *testing.T) {
		result := p.For(t).HostSh(`agentbox run -- yes | head -n 1; echo "${PIPESTATUS[0]}"`)
		assert.Equal(t, "y\n141", result.OK())
		assert.Empty(t, result.Stderr)
	})
	t.Run("with no terminal outside there is none inside", func(t *testing.T) {
		p.For(t).Sh("test ! -t 0 && test ! -t 1 && test ! -t 2").OK()
	})
	t.Run("no command means a shell", func(t *testing.T) {
		assert.Equal(t, "42", p.For(t).WithStdin("echo $((6 * 7))\n").Agentbox("run").OK())
	})
}

func TestArgumentsAndVariablesArriveAsTyped(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()
	words := []string{"two words", "", "$HOME", "*", "a\nb", "--new", "--", "é", "\xff\xfe"}

	printed := p.Run(append([]string{"printf", "<%s>"}, words...)...).OK()
	assert.Equal(t, "<"+strings.Join(words, "><")+">", printed)

	assert.Equal(t, "--new", p.Agentbox("run", "echo", "--new").OK(), "flags after the command's name are its own")

	set := p.Agentbox("run", "-e", "A=x=1,y $z", "-e", "EMPTY=", "--", "sh", "-c", `echo "$A|${EMPTY-unset}"`)
	assert.Equal(t, "x=1,y $z|", set.OK())
	assert.Equal(t, "unset", p.Sh(`echo "${A-unset}"`).OK(), "-e is for one session")
}

func TestExitStatusIsExact(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("plain.txt", "not a program\n")
	p.Hold()

	for _, status := range []int{0, 1, 2, 125, 130, 255} {
		result := p.Sh("exit " + strconv.Itoa(status))
		assert.Equal(t, status, result.Status)
		assert.Empty(t, result.Stderr)
	}
	assert.Equal(t, 137, p.Sh("kill -KILL $$").Status)
	missing := p.Run("no-such-program")
	assert.Equal(t, 127, missing.Status)
	assert.Contains(t, missing.Stderr, "no-such-program")
	assert.Equal(t, 126, p.Run("./plain.txt").Status)
}

func TestSignalsReachTheCommand(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()
	signals := map[string]syscall.Signal{
		"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT,
		"TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1, "USR2": syscall.SIGUSR2,
	}

	for name, signal := range signals {
		session := p.Start("run", "--", "bash", "-c", "trap 'echo caught; exit 7' "+name+"; echo ready; while :; do sleep 0.05; done")
		session.Expect("ready\n")
		session.Signal(signal)
		result := session.Wait()
		assert.Equal(t, "ready\ncaught\n", result.Stdout, name)
		assert.Equal(t, 7, result.Status, name)
	}

	uncaught := p.Hold()
	uncaught.Signal(syscall.SIGTERM)
	assert.Equal(t, 143, uncaught.Wait().Status)

	// Signals 32 and 33 belong to the C library, and an engine that make started passes them on as ignored.
	assert.Regexp(t, `^SigBlk:\s+0+\nSigIgn:\s+0{7}[01][08]0{7}$`, p.Run("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status").OK())
}

func TestTimeZoneIsTheHosts(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()

	assert.Equal(t, p.Host("date", "+%z").OK(), p.Run("date", "+%z").OK())
	assert.Equal(t, "+0545", p.WithEnv("TZ=Asia/Kathmandu").Run("date", "+%z").OK())
	assert.Equal(t, "-0300", p.WithEnv("TZ=XYZ3").Run("date", "+%z").OK())
}

func TestOrphansLeaveNoZombies(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()

	p.Sh(`for i in $(seq 50); do (sleep 0.01 &); done; sleep 0.1`).OK()

	harness.Eventually(t, "every orphan is reaped", func() bool {
		return p.Sh(`grep -ls '^State:.Z' /proc/[0-9]*/status || true`).OK() == ""
	})
}
