package author

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/template"
)

func FuzzRenamingChangesOnlyTheName(f *testing.F) {
	f.Add("# mine\nname: a # b\nbase: c\nenv: {A: 010, B: 'd''e', C: \"f\\tg\"}\nstart_cmd: |\n  h\n\n  i\nready_cmd: >-\n  j\n  k\n")
	f.Add("author: &n a\nname: *n\ndescription: b\n  c\n")
	f.Add("name: &n a\nauthor: *n\n")
	f.Add("name: a\nstart_cmd: |\n b")
	f.Add("name: a\nready_cmd: >-\n  j\n  k ")
	f.Fuzz(func(t *testing.T, text string) {
		want, _, err := template.Parse([]byte(text))
		files := Files{template.FileName: {Data: []byte(text)}}
		if err != nil || files.Rename("other") != nil {
			return
		}
		got, _, err := template.Parse(files[template.FileName].Data)
		require.NoError(t, err)
		want.Name = "other"
		assert.Equal(t, want, got)
	})
}
