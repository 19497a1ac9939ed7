package capped_test

import (
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/capped"
)

func TestWhatIsKeptDoesNotDependOnHowOutputIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit, writes := rapid.IntRange(0, 20).Draw(t, "limit"), rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 8)).Draw(t, "writes")
		head, tail, whole := capped.Head{Limit: limit}, capped.Tail{Limit: limit}, capped.Whole{Limit: limit}
		var failure error
		for _, data := range writes {
			_, err := io.MultiWriter(&head, &tail).Write(data)
			require.NoError(t, err)
			if failure == nil {
				_, failure = whole.Write(data)
			}
		}
		all := string(slices.Concat(writes...))
		assert.Equal(t, all[:min(len(all), limit)], string(head.Data))
		assert.Equal(t, len(all) > limit, head.Cut)
		assert.Equal(t, all[max(0, len(all)-limit):], string(tail.Data))
		if len(all) > limit {
			assert.ErrorIs(t, failure, capped.ErrTooMuch)
		} else {
			assert.Equal(t, all, string(whole.Data))
		}
	})
}
