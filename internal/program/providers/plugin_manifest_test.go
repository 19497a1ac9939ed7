package providers

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
)

// Package manifest cannot import the registry, so it has its own list of the built-in providers.
func TestManifestsKnowEachBuiltInAndItsKeys(t *testing.T) {
	for _, builtIn := range BuiltIn() {
		_, err := manifest.Parse(fmt.Appendf(nil, "provider.id = %q\nruntime.kind = 'node'", builtIn.ID))
		assert.ErrorContains(t, err, builtIn.ID+" is built in")
		for _, field := range builtIn.Fields {
			for _, name := range field.Env {
				if field.Secret {
					_, err := manifest.Parse(fmt.Appendf(nil, "security.env_passthrough = [%q]", name))
					assert.ErrorContains(t, err, "reserved for agentbox or another provider", name)
				}
			}
		}
	}
}
