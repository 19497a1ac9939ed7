package interpreter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func FuzzSectionsDoNotDependOnHowTheStreamIsCut(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		text := rapid.StringMatching(`(<|<M|a|\n){0,20}`)
		printed, replied := text.Draw(t, "output"), text.Draw(t, "reply")
		s := newSections("<M>", func() {})
		for stream := "old<M>" + printed + "<M>" + replied + "<M>late"; stream != ""; {
			size := rapid.IntRange(1, len(stream)).Draw(t, "size")
			_, _ = s.Write([]byte(stream[:size]))
			stream = stream[size:]
		}
		assert.True(t, s.complete())
		assert.Equal(t, []string{printed, replied}, []string{s.text(output), s.text(reply)})
	})
}
