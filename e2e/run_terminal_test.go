package e2e

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// withoutNotices drops agentbox's own lines from a screen, such as the summary that ends a session on a terminal.
func withoutNotices(screen string) string {
	return regexp.MustCompile(`agentbox: .*\n?`).ReplaceAllString(screen, "")
}

// Field case 19.
func TestTerminalHasItsSizeAtOnceAndAfterAResize(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	screen := p.Terminal("run", "--", "bash", "-c", `trap 'stty size; exit' WINCH; stty size; while :; do sleep 0.05; done`)
	screen.Expect(fmt.Sprintf("%d %d\r\n", harness.Rows, harness.Columns))
	screen.Resize(101, 33)

	screen.Expect("33 101\r\n")
}

// Field case 19.
func TestTerminalThatTheImageDoesNotKnowHasColoursAndUTF8(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().WithEnv("TERM=xterm-ghostty", "COLORTERM=truecolor", "LANG=de_DE.UTF-8")

	screen := p.Terminal("run", "--", "bash", "-ec", `word=é世; echo "$(tput colors) $COLORTERM $(locale charmap) ${#word} $word"; tput setaf 1`)

	assert.Equal(t, "256 truecolor UTF-8 2 é世\r\n\x1b[31m", withoutNotices(screen.Wait().OK()))
}

// Field case 19.
func TestEveryKeyArrivesUnchanged(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	var keys []byte
	for key := range 256 {
		keys = append(keys, byte(key))
	}
	keys = append(keys, "\x10\x11\x1b[A\x1b[13;2u\x1b[200~pasted\r\x1b[201~"...)

	screen := p.Terminal("run", "--", "sh", "-c", fmt.Sprintf(`stty raw -echo; echo ready; head -c %d | od -An -v -tx1 | tr -d ' \n'; echo .`, len(keys)))
	screen.Expect("ready\n")
	screen.Send(string(keys))

	assert.Equal(t, hex.EncodeToString(keys), screen.Expect("."))
}

func TestShellOnATerminalHasJobControlAndPassesItsStatusOn(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	screen := p.Terminal("run")
	screen.Send("sh -c 'echo $((6 * 7)); exec sleep 600'\r")
	screen.Expect("42\r\n")
	screen.Send("\x03")
	screen.Expect("^C")
	screen.Send("echo status=$?\r")
	screen.Expect("status=130")
	screen.Send("exit 5\r")

	result := screen.Wait()
	assert.Equal(t, 5, result.Status)
	for _, complaint := range []string{"no job control", "I have no name", "cannot", "warning"} {
		assert.NotContains(t, result.Stdout, complaint)
	}
}

func TestRedirectedFilesAreNotTerminals(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Hold()

	screen := p.HostTerminal("bash", "-ec", `
		agentbox run -- sh -c 'test ! -t 1 && echo out; echo shown >&2' >out.txt
		agentbox run -- sh -c 'test -t 1 && echo err >&2' 2>err.txt
		echo piped | agentbox run -- sh -c 'test ! -t 0 && test -t 1 && cat'`)

	assert.Equal(t, []string{"shown", "piped"}, strings.Fields(withoutNotices(screen.Wait().OK())))
	assert.Equal(t, "out\n", p.Read("out.txt"))
	assert.Equal(t, "err\n", p.Read("err.txt"))
}

func TestTerminalModesAreRestored(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	screen := p.HostTerminal("bash", "-c", `stty -g >before; agentbox run -- sh -c 'stty raw -echo; kill -KILL $$'; stty -g >after`)

	screen.Wait().OK()
	assert.Equal(t, p.Read("before"), p.Read("after"))
}

// Field case 20.
func TestClosingATerminalEndsThatSessionsProcessesAndNoOthers(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	start := func() (*harness.Terminal, string) {
		screen := p.Terminal("run", "--", "bash", "-mc", `trap '' HUP; sleep 600 & echo "pids $$ $!."; sleep 600`)
		screen.Expect("pids ")
		return screen, screen.Expect(".")
	}
	living := func(pids string) int {
		return len(strings.Fields(p.Sh("for pid in " + pids + "; do test ! -e /proc/$pid || echo $pid; done").OK()))
	}
	closed, closedPids := start()
	other, otherPids := start()

	closed.End()

	harness.Eventually(t, "the closed session's processes have ended", func() bool { return living(closedPids) == 0 })
	assert.Equal(t, 2, living(otherPids))
	other.End()
	p.WaitGone()
}

// Field case 20. An agent has its terminal in raw mode, and stops itself when it reads Ctrl-Z.
func TestCtrlZReturnsToTheUsersShellAndFgResumes(t *testing.T) {
	t.Parallel()
	programs := map[string]string{
		"stopped by the terminal": `echo started; read -r line; echo "read $line"`,
		"stops itself":            `stty raw; echo started; head -c 1 >/dev/null; stty sane; kill -TSTP 0; read -r line; echo "read $line"`,
	}
	for name, program := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t).Init()
			p.Write("program.sh", "#!/bin/sh\n"+program+"\n")
			shell := p.WithEnv("PS1=host> ").HostTerminal("bash", "--norc", "-i")
			shell.Expect("host> ")
			shell.Send("agentbox run -- ./program.sh\r")
			shell.Expect("started")

			shell.Send("\x1a")
			shell.Expect("Stopped")
			shell.Expect("host> ")
			shell.Send("fg\r")
			shell.Expect("program.sh")
			shell.Send("more\r")

			shell.Expect("read more")
			shell.Expect("host> ")
		})
	}
}

// Field case 20.
func TestCtrlZWithNoShellToReturnToNeverFreezes(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	screen := p.Terminal("run", "--", "sh", "-c", `echo started; read -r line; echo "read $line"`)
	screen.Expect("started")

	screen.Send("\x1a")
	screen.Expect("^Z")
	screen.Send("more\r")

	screen.Expect("read more")
	screen.Wait().OK()
}
