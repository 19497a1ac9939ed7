package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/e2e/manual"
)

// runElsewhere lists the manual's commands that TestManual cannot run, by how they start; a newline marks the end.
// Each has the test that runs it, or the file that does, with the line's text after a colon.
var runElsewhere = map[string]string{
	"make install":                      "scripts/check-installs.sh: make install",
	"make run":                          ".ci/run: make run",
	"make test\n":                       ".ci/run: make test",
	"make test-engines":                 ".ci/run: make test-engines",
	"make bench":                        ".ci/run: make bench",
	"export DOCKER_HOST=$(make engine)": "Makefile: build engine",
	"go test ./e2e -run TestTimeZone":   "Makefile: go test",
	"go generate ./scripts/generate":    "Makefile: go run ./scripts/generate",
	"goreleaser check":                  "Makefile: goreleaser check",
	"scripts/check-installs.sh":         ".ci/run: scripts/check-installs.sh",
	"scripts/other-engine.sh":           "scripts/test-engines.sh: other-engine.sh",

	// These do not end by themselves, take fixed ports, or change what other tests use.
	"agentbox engine serve":                         "TestEngineAdmitsOnlyItsUsersPrograms",
	"agentbox mcp start\n":                          "TestMCPOverStdio",
	"agentbox mcp start --http --background --port": "TestMCPOverHTTP",
	"agentbox net log -f":                           "TestNetworkRulesActAtOnceAndLast",
	"agentbox port add 3000":                        "TestPortsReachServersOnTheSandboxsLoopback",
	"agentbox port add 8080:80":                     "TestPortsReachServersOnTheSandboxsLoopback",
	"agentbox port remove 3000":                     "TestPortsReachServersOnTheSandboxsLoopback",
	"agentbox prune":                                "TestPruneRemovesOnlyWhatIsOursAndGone",
	"agentbox self update":                          "TestSelfUpdateVerifiesAndGoesBothWays",

	// These are slow, or need a server of their own.
	"agentbox provider test docker": "TestDockerKeepsTheContractOverSSH",
	"agentbox template install":     "TestTemplateIsFoundInAnIndexAndInstalledWithConsent",
	"agentbox template push":        "TestTemplateIsPushedWithDockersLogin",
	"agentbox template search":      "TestTemplateIsFoundInAnIndexAndInstalledWithConsent",
}

// pagesRunElsewhere is the same for whole pages.
var pagesRunElsewhere = map[string]string{
	"docs/providers/kubernetes.md": "TestEverydayCommands", // it needs a cluster
}

// forOtherShells has the lines that are not for bash, and how to run each.
var forOtherShells = map[string]string{
	"agentbox completion fish | source": "fish -c 'agentbox completion fish | source'",
	"source <(agentbox completion zsh)": "zsh -fc 'autoload compinit; compinit -u; source <(agentbox completion zsh)'",
}

// TestManual types each page's commands, in order, into one shell on a terminal.
// Each must succeed, and print what the page shows below it.
func TestManual(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		if page.Path == reference || pagesRunElsewhere[page.Path] != "" {
			continue
		}
		if commands := slices.DeleteFunc(page.Commands(), isRunElsewhere); len(commands) > 0 {
			t.Run(strings.TrimPrefix(page.Path, "docs/"), func(t *testing.T) {
				t.Parallel()
				typeCommands(t, newReader(t, pageFixtures[page.Path]), commands)
			})
		}
	}
}

func TestManualCommandsThatRunElsewhereDo(t *testing.T) {
	t.Parallel()
	tests, err := manual.Tests(harness.Checkout(t))
	require.NoError(t, err)
	for _, list := range []map[string]string{runElsewhere, pagesRunElsewhere} {
		for command, runner := range list {
			if file, text, isFile := strings.Cut(runner, ": "); isFile {
				assert.Contains(t, checkoutFile(t, file), text, "%s: %s has no %q", command, file, text)
			} else {
				assert.True(t, tests[runner], "%s: there is no %s", command, runner)
			}
		}
	}
	shown := "\n"
	for _, page := range manualPages(t) {
		for _, command := range page.Commands() {
			shown += command.Text + "\n"
		}
	}
	for start := range runElsewhere {
		assert.Contains(t, shown, "\n"+start, "the manual no longer has %q", start)
	}
}

func manualPages(t *testing.T) []manual.Page {
	pages, err := manual.Read(harness.Checkout(t))
	require.NoError(t, err)
	return pages
}

func checkoutFile(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(harness.Checkout(t), name))
	require.NoError(t, err)
	return string(content)
}

func isRunElsewhere(command manual.Command) bool {
	for start := range runElsewhere {
		if strings.HasPrefix(command.Text+"\n", start) {
			return true
		}
	}
	return false
}

const (
	// readerKey is what the reader types when asked for a key.
	readerKey = "key-of-the-reader"
	// commandDone is what the shell prints after each command.
	commandDone = "<done>"
)

// answers is what the reader types on seeing a pattern. A form gets one answer, however often it draws its
// question, and may keep the first letters of the previous question on the screen.
var answers = []struct {
	pattern *regexp.Regexp
	keys    string
	isForm  bool
}{
	{regexp.MustCompile(`\[y/N\] $`), "y\r", false},
	{regexp.MustCompile(`api_key.*: $`), readerKey + "\r", false},
	{regexp.MustCompile(`[$#] $`), "exit\r", false},
	{regexp.MustCompile(`Press Enter`), "\r", true},
	{regexp.MustCompile(`every project get`), "\r", true},
	{regexp.MustCompile(`be downloaded`), "\r", true},
	{regexp.MustCompile(`a sandbox reach`), "\r", true},
	{regexp.MustCompile(`package caches`), "\r", true},
}

func typeCommands(t *testing.T, p *harness.Project, commands []manual.Command) {
	// The trap also catches a failure inside $(...).
	script := "set -Eo pipefail; trap 'echo \"status $? of: $BASH_COMMAND\" >&2; kill $$' ERR\n"
	for _, command := range commands {
		script += fmt.Sprintf("%s\necho '%s'\n", cmp.Or(forOtherShells[command.Text], command.Text), commandDone)
	}
	terminal := p.HostTerminal("bash", "-c", script)
	defer func() { t.Log(ansi.Strip(terminal.Stdout())) }()
	for _, command := range commands {
		output := answerUntilDone(t, terminal, command.Text)
		assert.Regexp(t, manual.Shows(command.Shown), output, "the page shows other output for %s", command.Text)
	}
	terminal.Wait().OK()
}

// answerUntilDone returns the output of the command that is running.
func answerUntilDone(t *testing.T, terminal *harness.Terminal, command string) string {
	answered, seen := map[*regexp.Regexp]bool{}, 0
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		running, output := terminal.Running(), ansi.Strip(terminal.Unread())
		if strings.Contains(output, commandDone) {
			return ansi.Strip(terminal.Expect(commandDone))
		}
		require.True(t, running, "this failed: %s", command)
		require.True(t, time.Now().Before(deadline), "this does not end: %s", command)
		for _, answer := range answers {
			if !answered[answer.pattern] && answer.pattern.MatchString(output[min(seen, len(output)):]) {
				terminal.Send(answer.keys)
				answered[answer.pattern], seen = answer.isForm, len(output)
			}
		}
	}
}
