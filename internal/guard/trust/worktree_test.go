package trust

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/internal/project"
)

func TestOnlyPathsInTheMainCheckoutMoveToAWorktree(t *testing.T) {
	for text, want := range map[string]string{
		"/src/my app":                        "/tree",
		"/bin:/src/my app/bin:/src/my app":   "/bin:/tree/bin:/tree",
		"--dir=/src/my app/x y":              "--dir=/tree/x y",
		"sqlite:////src/my app/db":           "sqlite:////tree/db",
		"/src/my app2 /mnt/src/my app":       "/src/my app2 /mnt/src/my app",
		"/src/my app/../shared":              "/src/my app/../shared",
		"/src/my app/.agentbox/Dockerfile.x": "/src/my app/.agentbox/Dockerfile.x",
	} {
		assert.Equal(t, want, movePaths(text, project.Project{Root: "/src/my app"}, "/tree"))
	}
}
