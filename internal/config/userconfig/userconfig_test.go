package userconfig

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

func load(t *testing.T, text string) (Config, error) {
	t.Helper()
	st := state.Dir(t.TempDir())
	require.NoError(t, os.WriteFile(st.Config(), []byte(text), 0o600))
	return Load(st)
}

func TestLoad(t *testing.T) {
	config, err := load(t, "\ufeffsecrets:\r\n  GH_TOKEN:\r\n    command: gh auth token\r\n\r\ndns: 10.0.0.53\r\n")
	require.NoError(t, err)
	assert.Equal(t, "gh auth token", config.Secrets["GH_TOKEN"].Command)
	server, _ := config.DNSServer()
	assert.Equal(t, "10.0.0.53:53", server.String())

	for _, empty := range []string{"", "# nothing yet\n", "---\n", "secrets:\n"} {
		config, err = load(t, empty)
		require.NoError(t, err, empty)
		assert.Empty(t, config.Secrets)
	}
}

func TestFaultsAreNamedWithoutQuotingSecrets(t *testing.T) {
	for text, cause := range map[string]string{
		"secret: {}\n":                    `unknown key "secret"`,
		"secrets:\n  GH_TOKEN: hunter2\n": "line 2: secrets.GH_TOKEN must hold",
		"secrets:\n  GH_TOKEN:\n":         "secrets.GH_TOKEN has no command",
		"dns: dns.example.com\n":          "not an IP address",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, cause)
		assert.Contains(t, err.Error(), "config.yml")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
