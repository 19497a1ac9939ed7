// Package textfile reads the text files that users edit, however their editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize bounds a hand-written file, far above any real one.
const MaxSize = 1 << 20

// Unreadable is what Decode puts for bytes of another encoding, such as Windows-1252.
const Unreadable = "\ufffd"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns UTF-8 with no byte order mark and with LF line ends.
func Decode(raw []byte) []byte {
	// These decoders replace what is invalid, so they cannot fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if !bytes.ContainsRune(text, '\r') {
		return text
	}
	return []byte(lineEnds.Replace(string(text)))
}

// ReadFile reads and decodes a file of at most MaxSize bytes.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a settings file; shorten it", path, MaxSize>>20)
	}
	return Decode(raw), nil
}

// Line is one entry of a list file.
type Line struct {
	Number int
	Text   string
}

// Lines returns the trimmed lines of decoded text, without blank ones and # comments.
func Lines(text []byte) []Line {
	var lines []Line
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, Line{Number: i + 1, Text: line})
		}
	}
	return lines
}
