// Package screen understands just enough of a terminal's escape sequences to
// move a running program from one terminal to another, and to restore one
// that a program left behind. It imports nothing heavy.
package screen

import (
	"bytes"
	"strings"
)

const (
	bell   = '\a'
	escape = '\x1b'
	csi    = "\x1b["
	// maxSequence bounds what is held back while a sequence is incomplete.
	maxSequence = 4096
)

// sequenceLength measures the escape sequence that data starts with. It is 0 if the end is missing.
func sequenceLength(data []byte) int {
	if len(data) < 2 {
		return 0
	}
	switch data[1] {
	case escape:
		return 1
	case '[':
		for i := 2; i < len(data); i++ {
			if data[i] == escape {
				return i
			} else if data[i] >= '@' {
				return i + 1
			}
		}
	case ']', 'P', 'X', '^', '_':
		for i := 2; i < len(data); i++ {
			if data[i] == bell || data[i] == '\\' && data[i-1] == escape {
				return i + 1
			} else if data[i-1] == escape {
				return i - 1
			}
		}
	default:
		return 2
	}
	return 0
}

// split visits the text and the sequences in data, and returns the start of an incomplete one.
func split(data []byte, text, sequence func([]byte)) (rest []byte) {
	for {
		start := bytes.IndexByte(data, escape)
		if start < 0 {
			text(data)
			return nil
		}
		text(data[:start])
		data = data[start:]
		length := sequenceLength(data)
		if length == 0 {
			return data
		}
		sequence(data[:length])
		data = data[length:]
	}
}

// scanner finds sequences in a stream, wherever its writes are cut.
type scanner struct{ pending []byte }

func (s *scanner) scan(data []byte, sequence func([]byte)) {
	if len(s.pending) > 0 {
		data = append(s.pending, data...)
	}
	if s.pending = bytes.Clone(split(data, func([]byte) {}, sequence)); len(s.pending) > maxSequence {
		s.pending = nil
	}
}

// onlyDraws is false for a sequence that makes a terminal answer, or act outside its screen.
func onlyDraws(sequence string) bool {
	final := sequence[len(sequence)-1]
	switch {
	case strings.HasPrefix(sequence, csi):
		private := strings.HasPrefix(sequence, csi+"?")
		return strings.IndexByte("nctx", final) < 0 && (!private || strings.IndexByte("umS", final) < 0) &&
			!strings.HasSuffix(sequence, "$p") && (final != 'q' || !strings.HasPrefix(sequence, csi+">"))
	case len(sequence) > 2: // of the strings: links and titles
		return strings.HasPrefix(sequence, "\x1b]8;") || strings.HasPrefix(sequence, "\x1b]0;") || strings.HasPrefix(sequence, "\x1b]2;")
	}
	return strings.IndexByte("Z]PX^_\x1b", final) < 0
}
