package screen

import (
	"bytes"
	"slices"
)

// RecentSize is how much output a Recording keeps, at least.
const RecentSize = 256 << 10

// Recording keeps a program's recent output for the next terminal.
type Recording struct {
	recent []byte
	// before holds the settings that the dropped output left.
	before Modes
}

// Write takes output. It never fails.
func (r *Recording) Write(data []byte) (int, error) {
	if r.recent = append(r.recent, data...); len(r.recent) > RecentSize+RecentSize/2 {
		cut := len(r.recent) - RecentSize
		// Best at a line's start, and else before a sequence.
		window := r.recent[cut-maxSequence : cut]
		if at := bytes.LastIndexByte(window, '\n'); at >= 0 {
			cut -= maxSequence - at - 1
		} else if at := bytes.LastIndexByte(window, escape); at >= 0 {
			cut -= maxSequence - at
		}
		_, _ = r.before.Write(r.recent[:cut])
		r.recent = slices.Delete(r.recent, 0, cut)
	}
	return len(data), nil
}

// Replay brings a fresh terminal to where the program's was. It leaves out old
// questions, whose answers would arrive as typing, and bells and clipboard writes.
func (r *Recording) Replay() []byte {
	replay := []byte(r.before.Redo())
	rest := split(r.recent, func(text []byte) {
		replay = append(replay, bytes.ReplaceAll(text, []byte{bell}, nil)...)
	}, func(sequence []byte) {
		if onlyDraws(string(sequence)) {
			replay = append(replay, sequence...)
		}
	})
	return append(replay, rest...)
}

// StandIn answers for a terminal that is not there. Programs wait for these answers, or give up without them.
type StandIn struct{ scanner scanner }

// Answers returns what a terminal would type in reply to output.
func (s *StandIn) Answers(output []byte) (answers []byte) {
	s.scanner.scan(output, func(sequence []byte) {
		switch string(sequence) {
		case csi + "6n": // where is the cursor?
			answers = append(answers, csi+"1;1R"...)
		case csi + "c", csi + "0c": // what are you?
			answers = append(answers, csi+"?1;2c"...)
		}
	})
	return answers
}
