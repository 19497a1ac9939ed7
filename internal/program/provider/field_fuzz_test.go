package provider

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzACheckedOptionPassesAgainUnchanged(f *testing.F) {
	for _, text := range []string{"+007", "1e3", "0x1p-2", "Yes", "one", "https://a.test/b", "a,b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []FieldType{TypeString, TypeInt, TypeFloat, TypeBool, TypeEnum, TypeURL, TypePath, TypeCSV} {
			field := Field{Type: kind, Choices: []string{"one"}}
			if value, err := field.Check(text); err == nil {
				again, err := field.Check(value)
				require.NoError(t, err)
				assert.Equal(t, value, again)
				assert.NotContains(t, value, "\x00")
			}
		}
	})
}
