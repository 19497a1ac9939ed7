package hostgit

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzUnpackingARefKeepsTheOthers(f *testing.F) {
	f.Add("# pack-refs with: peeled \n11 refs/heads/a\n22 refs/tags/v1\n^33\n44 refs/tags/v2", "refs/tags/v1")
	f.Fuzz(func(t *testing.T, text, ref string) {
		others := maps.Collect(PackedRefs(text))
		delete(others, ref)
		assert.Equal(t, others, maps.Collect(PackedRefs(WithoutPackedRef(text, ref))))
	})
}

func FuzzAnObjectIsTakenOnlyUnderItsOwnName(f *testing.F) {
	id := ObjectID(strings.Repeat("0", 40)).Like("blob", []byte("true"))
	f.Add([]byte(id + " blob 4\ntrue\n"))
	f.Add([]byte(id + " blob 9223372036854775807\n"))
	f.Add([]byte(id + " missing\n"))
	f.Fuzz(func(t *testing.T, replies []byte) {
		objects := Objects{requests: io.Discard, replies: bufio.NewReader(bytes.NewReader(replies))}
		if content, ok := objects.Read("blob", id); ok {
			assert.Equal(t, "true", string(content))
		}
	})
}
