//go:build stress && linux

package stress

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

// chore is a command that changes the user's files with no sandbox running.
type chore struct {
	args []string
	// reset gives it work to do.
	reset func()
	// intact checks what must hold at every moment, and done what must hold after success.
	intact, done func()
}

var chores = map[string]func(*testing.T, *harness.Project) chore{
	"init": initChore, "upgrade": upgradeChore, "agent update": agentChore, "undo": undoChore, "provider install": pluginChore,
}

// resume is what a user does after a failure: type the command again.
func (c chore) resume(p *harness.Project) {
	c.intact()
	p.Agentbox(c.args...).OK()
	c.intact()
	c.done()
}

func TestFaultKilledCommand(t *testing.T) {
	t.Parallel()
	for name, prepare := range chores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dice, p := diceOf(t), harness.New(t)
			c := prepare(t, p)
			c.reset()
			span := timeOf(func() { p.Agentbox(c.args...).OK() })
			for killed := 0; killed < 2**faultRounds; {
				c.reset()
				// The first third is the program's own start, which touches nothing.
				moment := span/3 + dice.partOf(span*2/3)
				terminal := p.Terminal(c.args...)
				cli := processOf(t, terminal.Pid())
				time.Sleep(moment)
				_ = cli.Kill()
				if result := terminal.Wait(); result.Status == 128+int(syscall.SIGKILL) {
					killed++
					t.Logf("killed after %v", moment)
				} else {
					result.OK()
					span = moment
				}
				assert.Empty(t, terminal.Unrestored())
				c.resume(p)
			}
		})
	}
}

// listing describes every file below some folders, but for git's.
func listing(p *harness.Project, dirs string) string {
	return p.HostSh(`find ` + dirs + ` -name .git -prune -o -printf '%y %m %p\n' -type f -exec md5sum {} + | sort`).OK()
}

const ownConfig = "services: {agentbox: {environment: {MINE: kept}}}\n"

func initChore(t *testing.T, p *harness.Project) chore {
	const folders = ".agentbox ~/.agentbox/skeleton"
	args := []string{"init", "--yes", "--no-agents", "--preset", "none"}
	reset := func() {
		p.HostSh("rm -rf .agentbox ~/.agentbox/*").OK()
		p.Write("~/.agentbox/skeleton/local.yml", ownConfig)
	}
	p.Init()
	reset()
	p.Agentbox(args...).OK()
	want := listing(p, folders)
	return chore{
		args: args, reset: reset,
		intact: func() { assert.Equal(t, ownConfig, p.Read("~/.agentbox/skeleton/local.yml")) },
		done: func() {
			assert.Equal(t, want, listing(p, folders))
			assert.Equal(t, "kept", p.Run("printenv", "MINE").OK())
			awaitSupervisors(t, p)
		},
	}
}

func upgradeChore(t *testing.T, p *harness.Project) chore {
	const folders = ".agentbox ~/.agentbox/skeleton"
	p.Init().Configure(ownConfig)
	want, edit := listing(p, folders), ""
	return chore{
		args: []string{"upgrade"},
		reset: func() {
			edit = rand.Text()
			p.HostSh(`for file in $(find ` + folders + ` -name '*.v1.*'); do mv $file ${file/.v1./.v0.}; done; echo "# ` + edit + `" >>.agentbox/core.v0.yml`).OK()
		},
		intact: func() {
			assert.Equal(t, ownConfig, p.Read(".agentbox/local.yml"))
			p.HostSh("grep -rqs " + edit + " .agentbox ~/.agentbox/backups").OK()
		},
		done: func() {
			assert.Equal(t, want, listing(p, folders))
			assert.Equal(t, "kept", p.Run("printenv", "MINE").OK())
			awaitSupervisors(t, p)
		},
	}
}

// installAgent defines an agent with a login, and installs its version 1.0.0 from a local server.
func installAgent(t *testing.T, p *harness.Project) *releasetest.Server {
	maker := releasetest.NewServer(t)
	maker.Publish(t, "ann", "1.0.0")
	definition, err := yaml.Marshal(map[string]any{
		"description": "A test agent", "source": maker.Source("ann"),
		"login": []any{map[string]any{"file": ".ann/login.json", "share": []string{"token"}}},
	})
	require.NoError(t, err)
	p.Write("~/.agentbox/agents/ann.yml", string(definition))
	p.Agentbox("agent", "update", "ann").OK()
	return maker
}

func agentChore(t *testing.T, p *harness.Project) chore {
	maker, major := installAgent(t, p), 1
	current := func() string { return p.HostSh("~/.agentbox/bin/ann/current/ann").OK() }
	return chore{
		args:   []string{"agent", "update", "ann"},
		reset:  func() { major++; maker.Publish(t, "ann", fmt.Sprintf("%d.0.0", major)) },
		intact: func() { assert.Regexp(t, fmt.Sprintf(`^ann (%d|%d)\.0\.0$`, major-1, major), current()) },
		done: func() {
			assert.Equal(t, fmt.Sprintf("ann %d.0.0", major), current())
			assert.Equal(t, "3", p.HostSh("ls -A ~/.agentbox/bin/ann | wc -l").OK(), "two versions and the link")
		},
	}
}

type checkpointEntry struct {
	ID     json.Number
	Reason string
}

func checkpointsOf(t *testing.T, p *harness.Project) (log []checkpointEntry) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.Agentbox("checkpoint", "list", "--json").OK()), &log))
	return log
}

func undoChore(t *testing.T, p *harness.Project) chore {
	p.Init().HostSh(`mkdir src; for i in $(seq 400); do echo $i >src/$i; done`).OK()
	p.GitInit()
	state := func() string {
		return listing(p, ".") + p.HostSh("git show-ref --head; git status --porcelain; find .git -name '*.lock'").OK()
	}
	before, after, known := state(), "", 0
	return chore{
		args: []string{"undo", "--yes"},
		reset: func() {
			p.Sh(`for f in src/*; do echo $RANDOM >>$f; done; rm src/1*; git checkout -qb work; git commit -qam Work; echo $RANDOM >unsaved`).OK()
			awaitSupervisors(t, p)
			p.Write("the-users-own", rand.Text())
			after, known = state(), len(checkpointsOf(t, p))
		},
		intact: func() { assert.GreaterOrEqual(t, len(checkpointsOf(t, p)), known) },
		done: func() {
			require.Equal(t, before, state())
			// The checkpoint that the first attempt took has all that the undo replaced.
			log := checkpointsOf(t, p)[known:]
			require.Equal(t, "undo", log[0].Reason)
			p.Agentbox("undo", "--yes", "--to", log[0].ID.String()).OK()
			assert.Equal(t, after, state())
			p.Agentbox("undo", "--yes").OK()
		},
	}
}

func pluginChore(t *testing.T, p *harness.Project) chore {
	const installed = "~/.agentbox/providers/demo/"
	p.Write("plugin/run", `#!/bin/sh
while read -r line; do echo '{"jsonrpc":"2.0","id":'$((n += 1))',"result":{"protocol":"epp/1","sandboxes":[]}}'; done
`)
	p.HostSh(`for i in $(seq 20); do echo $i >plugin/$i; done`).OK()
	version := 0
	c := chore{
		args: []string{"provider", "install", "plugin", "--yes", "--force"},
		reset: func() {
			version++
			p.Write("plugin/abx-provider.toml", strings.Join([]string{
				"manifest_version = 1", "[runtime]", `kind = "exec"`, `command = ["./run"]`,
				"[features]", `supported = ["sandbox.lifecycle"]`, "[provider]", `id = "demo"`, fmt.Sprintf(`version = "%d.0"`, version),
			}, "\n"))
		},
		intact: func() {
			p.Agentbox("sandbox", "list", "--provider", "demo").OK()
			assert.Equal(t, "mine", p.Read(installed+"data/state"))
		},
		done: func() {
			assert.Equal(t, p.Read("plugin/abx-provider.toml"), p.Read(installed+"abx-provider.toml"))
			left, _ := os.ReadDir(p.Path("~/.agentbox/providers/.staging"))
			assert.Empty(t, left)
		},
	}
	c.reset()
	p.Agentbox(c.args...).OK()
	p.Write(installed+"data/state", "mine")
	return c
}
