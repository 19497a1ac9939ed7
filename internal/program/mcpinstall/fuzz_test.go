package mcpinstall

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func FuzzInstallingGivesJSONWithTheServerAndThenChangesNothing(f *testing.F) {
	f.Add("{\n\t\"a\": [1], // b\n\t\"servers\": {\"c\": {}, /* d */ },\n}")
	f.Add(`{"servers":{"agentbox":{"command":"/old/agentbox"}}} // a`)
	server := entry{Type: "stdio", Command: "/bin/agentbox"}
	f.Fuzz(func(t *testing.T, raw string) {
		edited, err := withServer(string(textfile.Decode([]byte(raw))), "servers", server)
		if err != nil {
			return
		}
		plain, err := hujson.Standardize([]byte(edited + "\n"))
		require.NoError(t, err, edited)
		var read map[string]any
		require.NoError(t, json.Unmarshal(plain, &read))
		servers, _ := read["servers"].(map[string]any)
		added, _ := servers[serverName].(map[string]any)
		assert.Equal(t, server.Command, added["command"], edited)
		again, err := withServer(edited, "servers", server)
		require.NoError(t, err)
		assert.Equal(t, edited, again)
	})
}
