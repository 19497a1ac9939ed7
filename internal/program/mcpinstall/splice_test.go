package mcpinstall

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"
)

func TestInstallingOnlyAdds(t *testing.T) {
	server := entry{Type: "stdio", Command: "/a b/agentbox"}
	for _, before := range []string{
		"", "{}", `{"a":1}`, "{\"a\": 1, // why\n}", "{\"a\": 1 // why\n} // end", `{"servers":{}}`,
		"{\n    \"servers\": { /* none */ }\n}\n", `{"servers": {"b": {},}, "c": [1,],}`,
	} {
		after, err := withServer(before, "servers", server)
		require.NoError(t, err, before)
		tree, err := hujson.Parse([]byte(after + "\n"))
		require.NoError(t, err, after)
		assert.NotNil(t, tree.Find("/servers/agentbox/command"), after)
		rest := after
		for _, character := range before {
			var found bool
			_, rest, found = strings.Cut(rest, string(character))
			require.True(t, found, after)
		}
	}
}

func TestAnEntryKeepsWhatTheUserAdded(t *testing.T) {
	after, err := withServer(`{"s": {"agentbox": {"command": "/old/agentbox", "args": ["mine"]}}}`, "s", entry{Command: "/new/agentbox"})
	require.NoError(t, err)
	assert.JSONEq(t, `{"s": {"agentbox": {"command": "/new/agentbox", "args": ["mine"]}}}`, after)
	for _, refused := range []string{"[]", `{"s": []}`, `{"s": {"agentbox": {"url": "x"}}}`, "{"} {
		_, err := withServer(refused, "s", entry{})
		assert.Error(t, err, refused)
	}
}

func TestAChosenProviderJoinsTheUsersArguments(t *testing.T) {
	const form = `{"s": {"agentbox": {"command": "agentbox", "args": [%s]}}}`
	server := entry{Command: "agentbox", Args: []string{"mcp", "start", "--provider=new"}}
	for before, want := range map[string]string{
		`"mcp", "start" /* mine */`:          `"mcp", "start", "--provider=new" /* mine */`,
		`"mcp", "--provider=old", "-t", 60,`: `"mcp", "--provider=new", "-t", 60,`,
	} {
		after, err := withServer(fmt.Sprintf(form, before), "s", server)
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprintf(form, want), after) //nolint:testifylint // the layout and comments must stay too
	}
	_, err := withServer(fmt.Sprintf(form, ""), "s", server)
	assert.ErrorContains(t, err, "no args")
}
