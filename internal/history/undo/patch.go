package undo

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/history/checkpoint"
	"github.com/agentbox-cli/agentbox/internal/lib/textdiff"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// maxCompared bounds the files whose lines are compared.
const maxCompared = 4 << 20

// FileDiff is one changed file.
type FileDiff struct {
	Path   string            `json:"path"`
	Status checkpoint.Status `json:"status"`
	// Added and Removed count lines.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Opaque says why the lines were not compared.
	Opaque string `json:"opaque,omitempty"`

	old, now checkpoint.Entry
	hunks    string
}

// Describe compares a changed file's lines.
func (p *Project) Describe(c checkpoint.Change) (FileDiff, error) {
	d := FileDiff{Path: c.Path, Status: c.Status(), old: c.Old, now: c.New}
	var texts [2]string
	for i, entry := range []checkpoint.Entry{c.Old, c.New} {
		switch {
		case entry.Kind == checkpoint.TooLarge:
			d.Opaque = "too large for a checkpoint"
		case entry.Kind != checkpoint.Absent && !entry.Kind.Held():
			d.Opaque = "not readable as a file"
		case c.Old.Content == c.New.Content:
		case entry.Size > maxCompared && d.Opaque == "":
			d.Opaque = "too large to compare"
		case d.Opaque == "":
			data, err := p.Store.Bytes(entry)
			if err != nil {
				return d, fmt.Errorf("%s: %w", ui.OneLine(c.Path), err)
			}
			if texts[i] = string(data); bytes.IndexByte(data, 0) >= 0 {
				d.Opaque = "binary"
			}
		}
	}
	if d.Opaque != "" {
		return d, nil
	}
	d.hunks = textdiff.Hunks(texts[0], texts[1])
	for line := range strings.Lines(d.hunks) {
		switch line[0] {
		case '+':
			d.Added++
		case '-':
			d.Removed++
		}
	}
	return d, nil
}

// Stat is the size of the change.
func (d FileDiff) Stat() string {
	if d.Opaque != "" {
		return d.Opaque
	}
	return fmt.Sprintf("+%d -%d", d.Added, d.Removed)
}

// WritePatch writes the change as git would, but with no character that could steer a terminal.
func (d FileDiff) WritePatch(w io.Writer, colour bool) error {
	from, to := quote("a/"+d.Path), quote("b/"+d.Path)
	head := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case d.Status == checkpoint.Added:
		head, from = head+"new file mode "+gitMode(d.now)+"\n", "/dev/null"
	case d.Status == checkpoint.Deleted:
		head, to = head+"deleted file mode "+gitMode(d.old)+"\n", "/dev/null"
	case d.now.Kind.Held() && gitMode(d.old) != gitMode(d.now):
		head += "old mode " + gitMode(d.old) + "\nnew mode " + gitMode(d.now) + "\n"
	}
	if d.Opaque != "" {
		head += "Content not shown: " + d.Opaque + "\n"
	} else if d.hunks != "" {
		head += "--- " + from + "\n+++ " + to + "\n"
	}
	var text strings.Builder
	paint := func(line, style string) {
		body := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		shown := ui.Printable(body)
		if colour && style != "" {
			shown = "\x1b[" + style + "m" + shown + "\x1b[m"
		}
		text.WriteString(shown + line[len(body):])
	}
	for line := range strings.Lines(head) {
		paint(line, "1")
	}
	styles := map[byte]string{'+': "32", '-': "31", '@': "36"}
	for line := range strings.Lines(d.hunks) {
		paint(line, styles[line[0]])
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func gitMode(entry checkpoint.Entry) string {
	switch entry.Kind {
	case checkpoint.Link:
		return "120000"
	case checkpoint.Folder:
		return fmt.Sprintf("040%03o", entry.Mode)
	}
	return fmt.Sprintf("100%03o", entry.Mode)
}

// quote writes a name with unusual bytes in git's notation.
func quote(name string) string {
	if strconv.Quote(name) == `"`+name+`"` {
		return name
	}
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}
