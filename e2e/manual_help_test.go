package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/e2e/manual"
)

// reference has each command's help, with its example as a block.
const reference = "docs/commands.md"

const (
	restorePlugins = `agentbox provider default --unset
		if agentbox provider info demo; then agentbox provider info fly || agentbox provider install acme/providers//fly@v2; fi`
	restoreSandbox = `agentbox sandbox exec "$id" -- true || id=$(agentbox sandbox create -T web)
		pid=$(agentbox sandbox exec $id --background -- sleep 600)`
)

// helpFixtures says, by top-level command, what its examples take for granted.
var helpFixtures = map[string]struct {
	fixtures []fixture
	// before is run before each example, since an earlier one may have used up what it needs.
	before string
}{
	"accept":     {fixtures: []fixture{aProject, setAsideFiles}},
	"agent":      {fixtures: []fixture{theAgents}},
	"attach":     {fixtures: []fixture{aProject, theAgents, agentsAtWork}},
	"checkpoint": {fixtures: []fixture{aProject}},
	"clean":      {fixtures: []fixture{aProject}},
	"config":     {before: "agentbox config set timeout 600"},
	"diff":       {[]fixture{aProject}, "agentbox run -- rm -r src"},
	"doctor":     {fixtures: []fixture{aProject}},
	"engine":     {before: "agentbox engine env"},
	"init":       {fixtures: []fixture{theAgents, noOtherAgents}},
	"inspect":    {fixtures: []fixture{aProject}},
	"mcp":        {before: "agentbox mcp status || agentbox mcp start --http --background"},
	"net":        {fixtures: []fixture{aProject}},
	"port":       {fixtures: []fixture{aProject, aRunningSandbox}},
	"provider":   {[]fixture{thePlugins}, restorePlugins},
	"run":        {fixtures: []fixture{aProject, theAgents}},
	"sandbox":    {[]fixture{theBaseImage, aScript, withTemplates, aServersTemplate}, restoreSandbox},
	"stop":       {fixtures: []fixture{aProject, aRunningSandbox}},
	"template":   {[]fixture{aProject, theAgents, anAuthor, withTemplates, aTemplatesFolder}, "agentbox template info web || agentbox template build ~/web"},
	"trust":      {fixtures: []fixture{aProject, aTeamsFile}},
	"undo":       {[]fixture{aProject}, "agentbox run -- rm -r src Makefile"},
	"upgrade":    {fixtures: []fixture{aProject, aCheckout}},
	"worktree":   {[]fixture{aProject}, "git worktree list | grep fix-login || git worktree add ~/fix-login"},
}

// TestManualExamplesOfTheHelp does for the help what TestManual does for the pages.
func TestManualExamplesOfTheHelp(t *testing.T) {
	t.Parallel()
	pages, examples := manualPages(t), map[string][]manual.Command{}
	for _, block := range pages[slices.IndexFunc(pages, func(page manual.Page) bool { return page.Path == reference })].Blocks {
		name := strings.Fields(block.Heading)[1]
		if commands := slices.DeleteFunc(block.Commands, isRunElsewhere); len(commands) > 0 {
			examples[name] = slices.Concat(examples[name], []manual.Command{{Text: helpFixtures[name].before}}, commands)
		}
	}
	for name, commands := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			typeCommands(t, newReader(t, helpFixtures[name].fixtures), commands)
		})
	}
}

func aTemplatesFolder(_ *testing.T, p *harness.Project) *harness.Project {
	p.Agentbox("template", "init", p.Path("~/web")).OK()
	return p
}

func aServersTemplate(_ *testing.T, p *harness.Project) *harness.Project {
	p.Write("web/template.yaml", `name: web
base: base
start_cmd: mkdir -p /app/dist /app/out; touch report.pdf draft.txt; exec python3 -m http.server 8000
ready_cmd: curl -s localhost:8000
custom_commands:
  test: {cmd: "echo {path}", args: [{name: path}]}
`)
	p.Agentbox("template", "build", "web").OK()
	return p
}
