package netrule

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzARuleReadsBackAndIsPlain(f *testing.F) {
	for _, text := range []string{"*.Example.com.:443", "https://a.test:8443/path", "[2001:db8::1]:22", "bücher.test", "::ffff:192.0.2.1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if rule, err := ParseRule(text); err == nil {
			assert.Regexp(t, `^(\*\.)?[a-z0-9_:][a-z0-9_:.-]*$`, rule.Host)
			again, err := ParseRule(rule.String())
			require.NoError(t, err)
			assert.Equal(t, rule, again)
		}
		if target, err := ParseTarget(text, HTTPSPort); err == nil {
			again, err := ParseTarget(target.String(), 1)
			require.NoError(t, err)
			assert.Equal(t, target, again)
		}
	})
}

func FuzzAddingARuleKeepsTheOthersInTheFile(f *testing.F) {
	f.Add([]byte("\ufeff# mine\r\nallow a.test:22\r\n\r\ndeny *.b.test"))
	f.Fuzz(func(t *testing.T, text []byte) {
		store := Store(filepath.Join(t.TempDir(), "rules"))
		require.NoError(t, os.WriteFile(string(store), text, 0o600))
		before, err := store.Read()
		if err != nil {
			return
		}
		added := Rule{Host: "added.invalid", Port: 1}
		require.NoError(t, store.Add(Allow, []Rule{added}))
		after, err := store.Read()
		require.NoError(t, err)
		assert.ElementsMatch(t, without(before, added), without(after, added))
	})
}
