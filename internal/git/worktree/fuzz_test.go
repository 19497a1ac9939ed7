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
