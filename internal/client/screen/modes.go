package screen

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The private modes that change how a terminal behaves after a program has gone.
var (
	modesOnByDefault  = []string{"7", "25"}
	modesOffByDefault = []string{"1", "9", "47", "1000", "1002", "1003", "1004", "1005", "1006", "1015", "1016", "1047", "1049", "2004", "2026", "2031", "2048"}
)

const maxKeyboardStack = 16

// Modes follows how output has changed a terminal's settings. The zero value is a fresh terminal.
type Modes struct {
	scanner scanner
	// changed holds the private modes that are not at their default.
	changed map[string]bool
	// keyboard holds the sequences that pushed flags of kitty's keyboard protocol.
	keyboard []string
	// The others hold the last sequence of their kind, unless that restored the default.
	keypad, otherKeys, margins, cursor string
}

// Write takes output. It never fails.
func (m *Modes) Write(data []byte) (int, error) {
	m.scanner.scan(data, m.apply)
	return len(data), nil
}

func (m *Modes) apply(raw []byte) {
	if raw[len(raw)-1] == 'm' && len(raw) > 2 && raw[2] != '>' {
		return // a colour, as most are
	}
	sequence := string(raw)
	unless := func(defaults ...string) string {
		if slices.Contains(defaults, sequence[1:]) {
			return ""
		}
		return sequence
	}
	is := func(prefix, suffix string) bool {
		return strings.HasPrefix(sequence, csi+prefix) && strings.HasSuffix(sequence, suffix)
	}
	switch {
	case sequence == "\x1b=" || sequence == "\x1b>":
		m.keypad = unless(">")
	case is("?", "h") || is("?", "l"):
		m.set(sequence[len(csi)+1:len(sequence)-1], is("?", "h"))
	case is(">", "u") && len(m.keyboard) < maxKeyboardStack:
		m.keyboard = append(m.keyboard, sequence)
	case is("<", "u"):
		count := 1
		_, _ = fmt.Sscanf(sequence, csi+"<%du", &count)
		m.keyboard = m.keyboard[:max(len(m.keyboard)-max(count, 1), 0)]
	case is(">4", "m"):
		m.otherKeys = unless("[>4m", "[>4;m", "[>4;0m")
	case is("", "r") && !is("?", "r"):
		m.margins = unless("[r")
	case is("", " q"):
		m.cursor = unless("[ q", "[0 q")
	}
}

func (m *Modes) set(list string, on bool) {
	if m.changed == nil {
		m.changed = map[string]bool{}
	}
	for mode := range strings.SplitSeq(list, ";") {
		if on && slices.Contains(modesOffByDefault, mode) || !on && slices.Contains(modesOnByDefault, mode) {
			m.changed[mode] = true
		} else {
			delete(m.changed, mode)
		}
	}
}

func (m *Modes) switches(undo bool) (text string) {
	for _, mode := range slices.Sorted(maps.Keys(m.changed)) {
		text += csi + "?" + mode + map[bool]string{true: "h", false: "l"}[slices.Contains(modesOnByDefault, mode) == undo]
	}
	return text
}

// Redo gives a fresh terminal these settings.
func (m *Modes) Redo() string {
	return m.switches(false) + strings.Join(m.keyboard, "") + m.keypad + m.otherKeys + m.margins + m.cursor
}

// Undo returns a terminal with these settings to its defaults.
func (m *Modes) Undo() string {
	// The cancel character ends a sequence that was cut short.
	text := strings.Repeat("\x18", min(len(m.scanner.pending), 1)) + strings.Repeat(csi+"<u", len(m.keyboard))
	for _, setting := range [][2]string{
		{m.keypad, "\x1b>"}, {m.otherKeys, csi + ">4m"}, {m.margins, "\x1b7" + csi + "r\x1b8"}, {m.cursor, csi + "0 q"},
	} {
		if setting[0] != "" {
			text += setting[1]
		}
	}
	return text + m.switches(true) + csi + "m"
}
