package e2e

import (
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestPsListsEveryProjectsSandboxesFromAnywhere(t *testing.T) {
	t.Parallel()
	one := harness.New(t).Init()
	two := one.Another("second").Init()
	outside := one.In(one.Scratch)
	assert.JSONEq(t, "[]", outside.Agentbox("ps", "--json").OK())
	one.Hold()
	one.Hold()
	two.Hold()

	table := outside.Agentbox("ps").OK()
	sessions := map[string]int{}
	for _, sandbox := range outside.Sandboxes() {
		sessions[sandbox.Project] = sandbox.Sessions
		assert.Equal(t, "/"+sandbox.Name, harness.Docker(t, "inspect", "--format", "{{.Name}}", sandbox.ID))
		assert.Contains(t, table, sandbox.Name)
	}

	assert.Equal(t, map[string]int{one.Dir: 2, two.Dir: 1}, sessions)
	assert.Len(t, strings.Split(table, "\n"), 3, "a heading and a line each")
}

func TestStopEndsThisProjectsSandboxesAndNoOthers(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	other := p.Another("second").Init()
	sessions := []*harness.Process{p.Hold(), p.Hold("--new")}
	spared := other.Hold()

	p.Agentbox("stop").OK()

	assert.Empty(t, p.Containers(), "stop returns when they are gone")
	for _, session := range sessions {
		assert.NotZero(t, session.Wait().Status)
	}
	p.Agentbox("stop").OK()
	spared.End().OK()
}

func TestStopTakesOneSandboxByIDOrAllOfThem(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	other := p.Another("second").Init()
	p.Hold()
	p.Hold("--new")
	other.Hold()
	containers := p.Containers()

	p.Agentbox("stop", "no-such-sandbox").Fails("no-such-sandbox")
	p.Agentbox("stop", containers[0][:12]).OK()
	assert.Equal(t, containers[1:], p.Containers())

	p.In(p.Scratch).Agentbox("stop", "--all").OK()
	assert.Empty(t, p.Containers())
	assert.Empty(t, other.Containers())
}

func TestStopEndsACommandThatIgnoresSignals(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	stubborn := p.Start("run", "--", "sh", "-c", "trap '' HUP INT TERM; echo ready; exec sleep 600")
	stubborn.Expect("ready")

	p.Agentbox("stop").OK()

	assert.NotZero(t, stubborn.Wait().Status)
	assert.Empty(t, p.Containers())
}

func TestInspectPrintsTheMountsThatASandboxGets(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("web/package.json", "{}")
	p.Init().Configure("services:\n  agentbox:\n    environment:\n      GREETING: hello\nx-agentbox:\n  network:\n    allow: [docs.example.com]\n")

	printed := p.Agentbox("inspect").OK()

	assert.Empty(t, p.Containers())
	assert.Empty(t, p.Volumes())
	assert.False(t, p.Exists("web/node_modules"), "inspect changed the project")
	assert.Contains(t, printed, "docs.example.com")
	var spec struct {
		Services map[string]struct {
			Environment map[string]string
			Volumes     []struct{ Target string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(printed), &spec))
	assert.Equal(t, "hello", spec.Services["agentbox"].Environment["GREETING"])
	var targets []string
	for _, volume := range spec.Services["agentbox"].Volumes {
		targets = append(targets, volume.Target)
	}
	assert.Subset(t, targets, []string{p.Dir, p.Path("web/node_modules")})
	p.Hold()
	assert.ElementsMatch(t, targets, strings.Fields(p.Inspect("{{range .Mounts}}{{.Destination}} {{end}}")))
}
