package transcript

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/agent"
)

func FuzzAPortableLineIsJSONAndStaysAsItIs(f *testing.F) {
	format := Format{Project: "/p", History: &agent.History{
		Cwd: "payload.cwd", Header: map[string]string{"type": "meta"},
		Local: []agent.LocalValue{{When: map[string]string{"type": "turn"}, Clear: "payload.policy"}},
	}}
	f.Add([]byte(`{"type":"meta","payload":{"cwd":"/p/a"}}` + "\n" + `{"type":"turn","payload":{"policy":{"a":1},"policy":2}}` + "\n{"))
	f.Fuzz(func(t *testing.T, text []byte) {
		done, err := eachLine(bytes.NewReader(text), func(line []byte) error {
			if carried := format.portable(line); carried != nil {
				assert.True(t, json.Valid(carried))
				assert.Equal(t, string(carried), string(format.portable(carried)))
			}
			return nil
		})
		require.NoError(t, err)
		assert.LessOrEqual(t, done, int64(len(text)))
	})
}
