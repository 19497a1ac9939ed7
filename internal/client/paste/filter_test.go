package paste

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

// script is a terminal. Each string is one read, and each duration a silence.
type script struct {
	events []any
	clock  time.Time
}

func (s *script) Read(data []byte) (int, error) {
	for len(s.events) > 0 {
		event := s.events[0]
		s.events = s.events[1:]
		if text, ok := event.(string); ok {
			return copy(data, text), nil
		}
		s.clock = s.clock.Add(event.(time.Duration))
	}
	return 0, io.EOF
}

func play(t require.TestingT, answer string, events ...any) (passed string, fetched []string) {
	terminal := &script{events: events}
	f := &filter{keys: terminal, now: func() time.Time { return terminal.clock }, fetch: func(text []byte) string {
		fetched = append(fetched, string(text))
		return answer
	}}
	var out strings.Builder
	_, err := io.Copy(&out, f)
	require.NoError(t, err)
	return out.String(), fetched
}

func typed(events []any) (text string) {
	for _, event := range events {
		if chunk, ok := event.(string); ok {
			text += chunk
		}
	}
	return text
}

func TestPastesAreReplaced(t *testing.T) {
	const pasted = pasteStart + "IN" + pasteEnd
	for _, c := range []struct {
		events        []any
		passed, asked string
	}{
		{[]any{"a", "\x16", "b"}, "a" + pasted + "b", ""},
		{[]any{"\x1b[118;5u"}, pasted, ""},
		{[]any{"\x1b[118;133:1u"}, pasted, ""},
		{[]any{"\x1b[1084::118;5u"}, pasted, ""},
		{[]any{"\x1b[27;5;118~"}, pasted, ""},
		{[]any{"\x1b", "\x16"}, "\x1b" + pasted, ""},
		{[]any{"Н✝", "\x16"}, "Н✝" + pasted, ""}, // letters that hold the byte of an 8-bit OSC
		{[]any{"\x1b]", 3 * time.Second, "\x16"}, "\x1b]" + pasted, ""},
		{[]any{"\x1b]11;rgb:0/0/0\a", time.Second, "\x16"}, "\x1b]11;rgb:0/0/0\a" + pasted, ""},
		{[]any{"'/a b.PNG' "}, "IN ", "'/a b.PNG' "},
		{[]any{"\x1b[I" + pasteStart + `/a\ b.png ` + pasteEnd + "x"}, "\x1b[I" + pasteStart + "IN " + pasteEnd + "x", `/a\ b.png `},
		{[]any{"\x1b[2", "00~fi", "le:///a.jpg\x1b[2", "01~"}, pasted, "file:///a.jpg"},
	} {
		passed, fetched := play(t, "IN", c.events...)
		assert.Equal(t, c.passed, passed, "%q", c.events)
		assert.Equal(t, []string{c.asked}, fetched, "%q", c.events)
	}
}

func TestRepliesAndOtherKeysFetchNothing(t *testing.T) {
	cases := [][]any{
		{"\x1b[118;5:3u"},
		{"\x1b[118;6u"},
		{"\x1b[107::118;5u"},
		{"\x1b\x16"},
		{"a\x16"},
		{"/", "a", ".png"},
		{"/etc/passwd"},
		{pasteStart, "\x16", pasteEnd},
		{pasteStart + "see /a.png" + pasteEnd},
		{pasteStart + "/a.png"},
		{pasteStart + "text ", "/a.png", pasteEnd},
	}
	for _, echo := range []string{"\x16", "\x1b[118;5u", "/a.png", pasteStart + "/a.png" + pasteEnd} {
		for _, start := range []string{"\x1b]l", "\x1bP0$r", "\x1b_G", "\x1b^", "\x9dl", "\u009dl", "\x90"} {
			cases = append(cases,
				[]any{start + echo + "\x1b\\"},
				[]any{start, time.Second, echo, "\x1b\\"},
				[]any{start[:1], start[1:], echo, "\x1b\\"},
				[]any{start + "\x1b\\", echo, "\x1b\\"}, // the text held an end of its own
				[]any{start + "\a", echo, "\x1b\\"},
			)
		}
	}
	for _, events := range cases {
		passed, fetched := play(t, "IN", events...)
		assert.Equal(t, typed(events), passed)
		assert.Empty(t, fetched, "%q", events)
	}
}

func TestOnlyAPossiblePathIsHeldBack(t *testing.T) {
	for _, keys := range []string{"\x1b", "\x1b[", "/", "/a.pn", "\x1b]l", pasteStart + "text", pasteStart + "/a\x03"} {
		buffer := make([]byte, 64)
		terminal := &script{events: []any{keys, "later"}}
		n, err := Filter(terminal, nil).Read(buffer)
		require.NoError(t, err)
		assert.Equal(t, keys, string(buffer[:n]))
	}
}

func FuzzWithNoImageEveryBytePasses(f *testing.F) {
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		pasteStart, pasteEnd, "\x1b", "[", "20", "1~", "\x16", "/a.png", "]", "\a", "\\", "\x9d", "\r", "u",
	}))
	fuzztest.Property(f, func(t *rapid.T) {
		var events []any
		for _, pieces := range rapid.SliceOf(rapid.SliceOfN(piece, 1, 4)).Draw(t, "reads") {
			events = append(events, strings.Join(pieces, ""), rapid.SampledFrom([]time.Duration{0, echoTime, staleTime}).Draw(t, "silence"))
		}
		passed, _ := play(t, "", events...)
		assert.Equal(t, typed(events), passed)
	})
}
