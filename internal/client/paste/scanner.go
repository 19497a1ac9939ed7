package paste

import "math/bits"

// scanner follows the escape sequences in a terminal's input, across reads.
type scanner struct {
	state state
	// parameters are those of the control sequence so far.
	parameters []byte
	// continuations is how many bytes the current UTF-8 character still has.
	continuations int
	previous      byte
	// bellEnds is true in the one kind of reply that a bell can end.
	bellEnds bool
}

type state int

const (
	ground state = iota
	afterEscape
	inSequence
	// inReply is a control string (OSC, DCS, APC, PM or SOS): the only replies that can hold a program's own text.
	inReply
)

const (
	escape = 0x1b
	bell   = 0x07
	// The 8-bit controls, which a program can tell the terminal to use.
	dcs, sos, csi, st, osc, pm, apc = 0x90, 0x98, 0x9b, 0x9c, 0x9d, 0x9e, 0x9f
)

// atRest reports whether a key could start here. An escape by itself is a key.
func (s *scanner) atRest() bool { return s.state == ground || s.state == afterEscape }

// step takes one byte, and reports whether it ends the marker that starts a bracketed paste.
func (s *scanner) step(b byte) (startsPaste bool) {
	const maxParameters = 4
	previous, control := s.previous, s.eightBitControl(b)
	s.previous = b
	if s.state == afterEscape && '@' <= b && b <= '_' {
		control = b + 0x40
	}
	switch {
	case s.state == inReply:
		if control == st || previous == escape && b == '\\' || b == bell && s.bellEnds {
			s.state = ground
		}
	case b == escape:
		s.state = afterEscape
	case control == csi:
		s.state, s.parameters = inSequence, s.parameters[:0]
	case control == osc || control == dcs || control == apc || control == pm || control == sos:
		s.state, s.bellEnds = inReply, control == osc
	case s.state == inSequence && b < '@':
		if len(s.parameters) < maxParameters {
			s.parameters = append(s.parameters, b)
		}
	default:
		startsPaste = s.state == inSequence && b == '~' && string(s.parameters) == "200"
		s.state = ground
	}
	return startsPaste
}

// eightBitControl returns b if it is such a control, alone or in UTF-8, and not part of a letter.
func (s *scanner) eightBitControl(b byte) byte {
	const controlLead = 0xc2
	inLetter := s.continuations > 0 && s.previous != controlLead
	switch {
	case b >= 0xc0:
		s.continuations = bits.LeadingZeros8(^b) - 1
	case b >= 0x80:
		s.continuations = max(s.continuations-1, 0)
	default:
		s.continuations = 0
	}
	if dcs <= b && b <= apc && !inLetter {
		return b
	}
	return 0
}
