package image

import (
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/config/scaffold"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/project"
)

func configOf(dockerfile string, more ...string) project.Config {
	files := map[string]project.File{scaffold.DockerfileName(): {Data: []byte(dockerfile)}}
	for i := 0; i < len(more); i += 2 {
		files[more[i]] = project.File{Data: []byte(more[i+1])}
	}
	return project.Config{Files: files}
}

func built(context, dockerfile string) types.ServiceConfig {
	return types.ServiceConfig{Build: &types.BuildConfig{Context: context, Dockerfile: dockerfile}}
}

func TestTagFollowsTheInputsAndNothingElse(t *testing.T) {
	tag := func(cfg project.Config, root string, s settings.Settings) string {
		recipe, err := Plan(cfg, built(root+"/.agentbox", scaffold.DockerfileName()), s)
		require.NoError(t, err)
		return recipe.Tag
	}
	cfg, s := configOf("FROM x\n"), settings.Settings{Packages: []string{"a", "b"}}
	first := tag(cfg, "/one", s)

	assert.Equal(t, first, tag(configOf("FROM x\r\n", "local.yml", "# other"), "/.agentbox/two", settings.Settings{Packages: []string{"b", "a", "b"}, HostCaches: true}))
	assert.NotEqual(t, first, tag(configOf("FROM y\n"), "/one", s))
	assert.NotEqual(t, first, tag(configOf("FROM x\n", "copied", "text"), "/one", s))
	assert.NotEqual(t, first, tag(cfg, "/one", settings.Settings{Packages: s.Packages, Sudo: true}))
	assert.NotEqual(t, first, tag(cfg, "/one", settings.Settings{Packages: s.Packages, ImageFiles: map[string]string{"/a": ""}}))
}

func TestOwnDockerfileIsRebuiltWithItsBase(t *testing.T) {
	cfg := configOf("FROM x", "image/Dockerfile", "ARG AGENTBOX_IMAGE\nFROM $AGENTBOX_IMAGE")
	plain, err := Plan(cfg, built("/p/.agentbox/image", "Dockerfile"), settings.Settings{})
	require.NoError(t, err)
	sudo, err := Plan(cfg, built("/p/.agentbox/image", "Dockerfile"), settings.Settings{Sudo: true})
	require.NoError(t, err)

	assert.Equal(t, plain.base.Tag, *plain.inputs.Args[baseArg])
	assert.NotEqual(t, plain.Tag, sudo.Tag)
}

func TestPlanTakesAnImageAsItIsAndRefusesOtherContexts(t *testing.T) {
	service := built("/p/.agentbox", scaffold.DockerfileName())
	service.Image = "mine:1"
	recipe, err := Plan(configOf("FROM x"), service, settings.Settings{})
	require.NoError(t, err)
	assert.Equal(t, Recipe{Tag: "mine:1"}, recipe)

	_, err = Plan(configOf("FROM x"), built("/p", "Dockerfile"), settings.Settings{})
	require.ErrorContains(t, err, "never sees the project")
	_, err = Plan(configOf("FROM x"), built("/p/.agentbox", "../Dockerfile"), settings.Settings{})
	require.ErrorContains(t, err, "there is no ../Dockerfile")
}
