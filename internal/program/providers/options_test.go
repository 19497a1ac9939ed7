package providers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestARequestCannotPutTheUsersLoginsToUse(t *testing.T) {
	st := state.Dir(t.TempDir())
	for id, keys := range map[string][]string{
		"docker":     {"host", "context"},
		"kubernetes": {"kubeconfig", "context", "namespace", "runtime_class", "image", "pull_secret"},
	} {
		definition, err := Find(t.Context(), st, id)
		require.NoError(t, err)
		for _, key := range keys {
			choice := Choice{ID: id, Options: provider.Options{key: "/other"}}
			values, err := Resolve(st, definition, choice)
			require.NoError(t, err)
			assert.Equal(t, "/other", values[key])

			choice.OverHTTP = true
			_, err = Resolve(st, definition, choice)
			assert.ErrorContains(t, err, "a request cannot choose", "%s %s", id, key)
		}
	}
}
