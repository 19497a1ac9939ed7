package trust

import (
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
)

func TestAMergeIsRepeatedOnlyWhenItsInputsChange(t *testing.T) {
	d := &Definition{
		state: state.Dir(t.TempDir()), project: project.Project{ID: "p"},
		Config: project.Config{Files: map[string]project.File{"local.yml": {Data: []byte("environment: [BARE, 'A=${USED}']")}}},
	}
	want, merges := model{"whole": 3, "list": []any{0.5, nil, "3"}}, 0
	repeats := func(env types.Mapping) bool {
		before := merges
		got, err := d.remembered(env, func() (model, error) { merges++; return want, nil })
		require.NoError(t, err)
		assert.Equal(t, want, got)
		return merges > before
	}
	assert.True(t, repeats(types.Mapping{"USED": "1"}))
	assert.False(t, repeats(types.Mapping{"USED": "1", "USE": "other", "_": "other"}))
	assert.True(t, repeats(types.Mapping{"USED": "2"}))
	assert.True(t, repeats(types.Mapping{"USED": "2", "BARE": ""}))
	d.Config.Files["local.yml"] = project.File{}
	assert.True(t, repeats(nil))
}
