package template

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

func FuzzAnAcceptedManifestSurvivesItsImage(f *testing.F) {
	f.Add([]byte(`name: a
base: {image: b}
env: {A: 3.10}
ports: [80]
start_cmd: [a, 010]
custom_commands:
  c: {cmd: "echo '{v}' $(({n})) <<E\n{v}\nE", args: [{name: v, default: no}, {name: n, type: integer}]}
`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		manifest, _, err := Parse(raw)
		if err != nil {
			assert.Equal(t, ui.Printable(err.Error()), err.Error())
			return
		}
		carried, err := Decode(manifest.Encode())
		require.NoError(t, err)
		assert.Equal(t, string(manifest.Encode()), string(carried.Encode()))
	})
}

func FuzzNoValueEntersAScript(f *testing.F) {
	f.Add("echo {v} \"a{v}\" '{v}' $'{v}' `b {v}` ${c:-{n}} $(({n})) <<E\n{v}\nE")
	f.Fuzz(func(t *testing.T, script string) {
		command := Command{Line: Line{Script: Text(script)}, Args: []Arg{{Name: "v"}, {Name: "n", Type: Integer}}}
		if request, err := command.Request(map[string]string{"v": "$(VALUE)"}); err == nil && !strings.Contains(script, "VALUE") {
			assert.NotContains(t, strings.Join(request.Argv, " "), "VALUE")
		}
	})
}
