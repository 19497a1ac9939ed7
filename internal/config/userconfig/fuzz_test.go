package userconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
)

func FuzzSettingAKeyChangesNoOtherValue(f *testing.F) {
	f.Add("# mine\nmcp: # a\n  port: 0123\n  # token: b\nproviders: {e2b: {url: 1.10}}\n", "no")
	f.Add("mcp: {port: 010, token: 'a'}\n", "0x1")
	f.Fuzz(func(t *testing.T, raw, value string) {
		text := string(textfile.Decode([]byte(raw)))
		edited, err := withValue(text, []string{"mcp", "token"}, value)
		if err != nil || value == "" {
			return
		}
		before, _ := decode(text)
		after, err := decode(edited)
		require.NoError(t, err)
		section, _ := after["mcp"].(mapping)
		assert.Equal(t, value, section["token"])
		for key, kept := range before {
			if key != "mcp" {
				assert.Equal(t, kept, after[key])
			}
		}
	})
}
