package worktree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzAnLFSPointerNamesOnlyADigest(f *testing.F) {
	f.Add([]byte("version 1\noid sha256:" + strings.Repeat("ab", 32) + "\nsize 1\n"))
	f.Fuzz(func(t *testing.T, pointer []byte) {
		if digest, ok := digestIn(pointer); ok {
			assert.Regexp(t, `^[0-9a-fA-F]{64}$`, digest)
		}
	})
}

func FuzzAStatusEntryKeepsItsWholePath(f *testing.F) {
	f.Add("1 .M a b")
	f.Fuzz(func(t *testing.T, text string) {
		readStatus(text)
		for before, staged := range map[string]string{"? ": "", "1 .M N... 100644 100644 100644 aa bb ": "bb", "u UU N... 1 2 3 4 aa bb cc ": ""} {
			name, edited := readStatus(before + text)
			assert.Equal(t, []string{text, staged}, []string{name, string(edited)})
		}
	})
}
