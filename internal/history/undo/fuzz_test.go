package undo

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzStagedIsNoLongerThanItsIndex(f *testing.F) {
	for _, version := range []string{"\x02", "\x04"} {
		f.Add([]byte("DIRC\x00\x00\x00"+version+"\x00\x00\x00\x01"+strings.Repeat("\x00", 61)+"\x01ab\x00"), false)
	}
	f.Fuzz(func(t *testing.T, index []byte, sha256 bool) {
		config := map[bool]string{true: "objectformat = sha256"}[sha256]
		assert.LessOrEqual(t, len(staged(index, config)), len(index))
	})
}

func FuzzANameInAPatchReadsBack(f *testing.F) {
	f.Add("a \"é\"\n\\\xff")
	f.Fuzz(func(t *testing.T, name string) {
		if written := quote(name); written != name {
			read, err := strconv.Unquote(written) // Go reads C's octal escapes
			require.NoError(t, err)
			assert.Equal(t, name, read)
		} else {
			assert.NotRegexp(t, `["\\\x00-\x1f]`, written)
		}
	})
}
