package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestVersionNeedsNoEngineAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := harness.New(t)

	out := p.WithEnv("DOCKER_HOST=unix://" + p.Path("absent.sock")).Agentbox("version").OK()

	assert.Regexp(t, `^agentbox \S+ \(config v\d+, \w+/\w+\)$`, out)
	assert.NoDirExists(t, p.Path("~/.agentbox"))
}
