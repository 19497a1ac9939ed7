package document

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzADocumentReadsBackAsItWasWritten(f *testing.F) {
	f.Add(uint8(0), []byte("\ufeff{\"b\": [1.10, null, {}], // c\r\n\"a\": {\"\\u00e9\": \"<\"},}"))
	f.Add(uint8(1), []byte("a = 'b'\n[c.\"d e\"]\nf = [1, {g = 1.5}]\n[[h]]\n"))
	f.Add(uint8(2), []byte("# a\nb = c=d\n"))
	f.Fuzz(func(t *testing.T, format uint8, text []byte) {
		name := []string{"a.json", "a.toml", "a"}[format%3]
		first, err := Parse(name, text)
		if err != nil {
			return
		}
		written, err := first.Encode()
		require.NoError(t, err)
		second, err := Parse(name, written)
		require.NoError(t, err, "%s", written)
		assert.Equal(t, fmt.Sprint(first.Root), fmt.Sprint(second.Root)) // as text, for NaN
	})
}
