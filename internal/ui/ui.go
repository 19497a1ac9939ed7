// Package ui is how commands talk to the user: results on stdout, all else on stderr.
package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Streams are a command's standard files.
type Streams struct {
	In, Out, Err *os.File
}

// Standard returns the process's own streams.
func Standard() Streams { return Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr} }

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Interactive reports whether a question can be shown and answered.
func (s Streams) Interactive() bool { return IsTerminal(s.In) && IsTerminal(s.Err) }

// Notice tells the user something that is not the command's result.
func (s Streams) Notice(format string, args ...any) {
	fmt.Fprintln(s.Err, "agentbox: "+Printable(fmt.Sprintf(format, args...)))
}

// JSON prints a result for programs.
func (s Streams) JSON(value any) error { return s.encode(value, "  ") }

// JSONLine prints one of a stream of results.
func (s Streams) JSONLine(value any) error { return s.encode(value, "") }

// encode also escapes the characters that JSON allows in a string but a terminal would obey.
func (s Streams) encode(value any, indent string) error {
	var plain, safe strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if steers(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(s.Out, safe.String())
	return err
}

// Printable replaces the characters that could steer a terminal or reorder
// text, apart from line ends and tabs.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func steers(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// OneLine is Printable for a name or a table cell, which must not start a line of its own.
func OneLine(text string) string {
	return Printable(strings.NewReplacer("\n", "\x00", "\t", " ").Replace(text))
}
