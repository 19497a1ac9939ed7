package e2e

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// requireRefusal checks that `run` fails with a short message that has each phrase, and leaves everything as it was.
func requireRefusal(t *testing.T, p *harness.Project, phrases ...string) {
	t.Helper()
	files := func() string { return p.HostSh("find ~ -path ~/.agentbox -prune -o -print | sort").OK() }
	before := files()

	result := p.Run("touch", "ran")

	message := result.Fails(phrases...)
	assert.Less(t, len(message), 3000, message)
	assert.NotContains(t, message, "goroutine ")
	assert.Empty(t, result.Stdout)
	assert.Empty(t, p.Containers())
	assert.Empty(t, p.Sandboxes())
	assert.Equal(t, before, files())
}

func TestNoEngineIsAClearError(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	requireRefusal(t, p.WithEnv("DOCKER_HOST=unix://"+p.Path("~/absent.sock")), "absent.sock", "start Docker")

	p.Run("true").OK()
}

func TestNoPermissionOnTheEnginesSocketIsAClearError(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	socket := p.Path("~/closed.sock")
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, os.Chmod(socket, 0))

	requireRefusal(t, p.WithEnv("DOCKER_HOST=unix://"+socket), "permission denied", socket, "group")
}

func TestBadConfigIsAClearError(t *testing.T) {
	t.Parallel()
	const service = "services:\n  agentbox:\n"
	cases := map[string]struct {
		file, content string
		phrases       []string
	}{
		"broken YAML":            {"local.yml", service + "    environment:\n      A: b\n     B: c\n", []string{"local.yml:5"}},
		"a tab in YAML":          {"extra.yml", service + "\tenvironment: {}\n", []string{"extra.yml:3"}},
		"an unknown Compose key": {"local.yml", service + "    enviroment: {}\n", []string{"local.yml", "enviroment"}}, //nolint:misspell // the mistake under test
		"an unknown key":         {"local.yml", "x-agentbox:\n  pakages: [jq]\n", []string{"local.yml", "pakages"}},
		"an unknown nested key":  {"local.yml", "x-agentbox:\n  network:\n    alow: [example.com]\n", []string{"local.yml", "alow"}},
		"an unknown mode":        {"local.yml", "x-agentbox:\n  network:\n    mode: open\n", []string{"open", "allowlist"}},
		"a mask above the root":  {"masked-dirs", "../outside\n", []string{"masked-dirs", "../outside"}},
		"a mask that climbs out": {"masked-dirs", "web/../../outside\n", []string{"masked-dirs", "outside"}},
		"a mask through a link":  {"masked-dirs", "link/cache\n", []string{"link"}},
		// Field case 6.
		"a bind of a missing path": {"local.yml", service + "    volumes:\n      - ~/missing/data:/data\n", []string{"missing/data"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t).Init()
			p.Mkdir("~/elsewhere")
			p.Symlink(p.Path("~/elsewhere"), "link")
			p.Write(".agentbox/"+c.file, c.content)
			// Either command may be the first to refuse, and `run` must name the fault in both cases.
			p.Agentbox("trust", "--yes")

			requireRefusal(t, p, c.phrases...)
		})
	}
}

// Field case 6.
func TestHomeWithNoGitConfigRunsAndGainsNothing(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Git("init", "-q")

	p.Run("git", "status").OK()

	assert.Equal(t, []string{".agentbox", "project"}, strings.Fields(p.HostSh("ls -A ~").OK()))
	assert.Empty(t, p.Foreign())
}

func TestMistakesOnTheCommandLineExitWithTwo(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()

	for line, phrase := range map[string]string{
		"run --nwe":               "--nwe",
		"run --new --container x": "--container",
		"run -e =value true":      "-e",
		"run --user nobody true":  "nobody",
		"accept --list --yes":     "list",
		"ps extra":                "extra",
		"rnu":                     "rnu",
	} {
		result := p.Agentbox(strings.Fields(line)...)
		result.Fails(phrase)
		assert.Equal(t, 2, result.Status, line)
	}
	assert.Empty(t, p.Containers())
}
