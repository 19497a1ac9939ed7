package screen

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzModesDoNotDependOnWhereAnyOutputIsCut(f *testing.F) {
	f.Add([]byte("\x1b[?1049;2004h\x1b[>1u\x1b]0;a\x1b\\\x1b[6n\x1b[>4;2m\x1b[<9u\x1b="), uint8(3))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		var whole, cut Modes
		var recording Recording
		var standIn StandIn
		output = output[:min(len(output), 256)] // a longer sequence may be given up
		_, _ = whole.Write(output)
		for piece := range slices.Chunk(output, int(size)+1) {
			_, _ = cut.Write(piece)
			_, _ = recording.Write(piece)
			assert.NotRegexp(t, "[\r\n]", string(standIn.Answers(piece)), "an answer is typed into the session")
		}
		assert.Equal(t, whole.Undo(), cut.Undo())
		assert.LessOrEqual(t, len(recording.Replay()), len(output))
	})
}
