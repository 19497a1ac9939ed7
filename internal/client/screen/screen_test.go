package screen

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

func modesAfter(output string) *Modes {
	modes := &Modes{}
	_, _ = modes.Write([]byte(output))
	return modes
}

var outputs = rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{
	"text", "é\r\n", "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25l", "\x1b[?25h", "\x1b[?1000;1006h", "\x1b[>1u", "\x1b[<u", "\x1b[<2u",
	"\x1b[>4;2m", "\x1b=", "\x1b[2;9r", "\x1b[5 q", "\x1b[31m", "\x1b]0;[?1h\a", "\x1b]8;;x\x1b\\", "\x1b[6n", "\x1b(B",
})), func(parts []string) string { return strings.Join(parts, "") })

func FuzzUndoAndRedoHoldWhereverTheOutputIsCut(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		output, pieces := outputs.Draw(t, "output"), &Modes{}
		for piece := range slices.Chunk([]byte(output), rapid.IntRange(1, 9).Draw(t, "size")) {
			_, _ = pieces.Write(piece)
		}
		whole := modesAfter(output)
		assert.Equal(t, whole.Redo(), pieces.Redo())
		assert.Equal(t, whole.Redo(), modesAfter(whole.Redo()).Redo())
		assert.Empty(t, modesAfter(output+whole.Undo()).Redo())
	})
}

func TestUndoTouchesOnlyWhatChanged(t *testing.T) {
	assert.Equal(t, "\x1b[m", modesAfter("\x1b[?1049h\x1b[?1049l\x1b[>1u\x1b[<u").Undo())
	assert.Equal(t, "\x1b[<u\x1b[?1049l\x1b[?25h\x1b[m", modesAfter("\x1b[?1049h\x1b[?25l\x1b[>1u").Undo())
}

func TestAnyBytesAreSafeToScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var recording Recording
		data := rapid.SliceOf(rapid.SampledFrom([]byte("\x1b\x1b[]P\\\a?<>;1mhur "))).Draw(t, "data")
		_, _ = recording.Write(data)
		assert.LessOrEqual(t, len(recording.Replay()), len(data))
		assert.NotEmpty(t, modesAfter(string(data)).Undo())
	})
}

func TestReplayKeepsOldModesAndAsksNothingAgain(t *testing.T) {
	var recording Recording
	_, _ = recording.Write([]byte("\x1b[?2004h" + strings.Repeat("0123456\n", RecentSize)))
	_, _ = recording.Write([]byte("\x1b[6n\x1b[c\x1b[?u\x1b[>q\x1b]11;?\a\x1b]52;c;eA==\x1b\\\a\x1b[1mend\x1b[3"))
	assert.Equal(t, "\x1b[?2004h"+strings.Repeat("0123456\n", RecentSize/8)+"\x1b[1mend\x1b[3", string(recording.Replay()))
}
