package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// Field case 4.
func TestFreshCloneGetsAWritableMaskAndNoFolderOfRoots(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("web/package.json", "{}")
	p.GitInit().Init()

	assert.Empty(t, p.Sh("ls -A web/node_modules; echo installed >web/node_modules/module.js").OK())

	assert.False(t, p.Exists("web/node_modules/module.js"))
	assert.Empty(t, p.Foreign())
	assert.Equal(t, "installed", p.Run("cat", "web/node_modules/module.js").OK(), "a mask lasts between runs")
}

func TestEachMaskHidesTheHostsFolderUntilItsLineIsDeleted(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	for _, dir := range []string{"a-b/node_modules", "a/b/node_modules", "tool/.venv", "vendor"} {
		p.Write(dir+"/host-file", "the host's")
	}
	p.Init()
	const listing = "find a-b a tool vendor -type f | sort"

	inside := p.Sh("touch a-b/node_modules/inside; " + listing).OK()
	assert.Equal(t, "a-b/node_modules/inside\nvendor/host-file", inside)
	assert.Equal(t, "the host's", p.Read("a-b/node_modules/host-file"))

	p.Write(".agentbox/masked-dirs", strings.Replace(p.Read(".agentbox/masked-dirs"), "tool/.venv\n", "", 1))
	unmasked := p.Trust().Sh(listing)
	assert.Equal(t, "a-b/node_modules/inside\ntool/.venv/host-file\nvendor/host-file", unmasked.OK())
	assert.NotContains(t, unmasked.Stderr, ".venv", "a deleted line is a decision, not news")
}

func TestRunPointsOutAFolderThatCouldBeMasked(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("app/package.json", "{}")

	result := p.Run("true")

	result.OK()
	assert.Contains(t, result.Stderr, "app/node_modules")
	assert.Contains(t, result.Stderr, "masked-dirs")
}

func TestRunFromAFolderThatAMaskHidesNeverRunsElsewhereInSilence(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("node_modules/tool/index.js", "")
	p.Init()

	p.In("node_modules/tool").Run("touch", "ran").Fails("node_modules/tool")

	assert.False(t, p.Exists("ran"))
}

// Field case 28.
func TestConfigAsEditorsSaveItGivesTheSameSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	p.Write("deps/host-file", "")
	p.Write("web/cache/host-file", "")
	p.Write(".agentbox/masked-dirs", "deps\nweb/cache\n")
	clean := p.Configure("services:\n  agentbox:\n    environment:\n      GREETING: hi\n").Agentbox("inspect").OK()

	p.Write(".agentbox/masked-dirs", "\ufeff./deps/\r\n\r\nweb/cache/ \r\n")
	p.Configure("\ufeffservices:\r\n\r\n  agentbox:\r\n    environment:\r\n      GREETING: hi\r\n")

	assert.Equal(t, clean, p.Agentbox("inspect").OK())
	assert.Equal(t, "[hi]", p.Sh(`find deps web/cache -type f; echo "[$GREETING]"`).OK())
}
