// Package transcript carries the lines of a conversation from one copy of its file to another.
package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

const (
	// maxLine leaves room for a message with many images.
	maxLine = 128 << 20
	// maxValues bounds the memory for the parse of one line.
	maxValues = 1 << 20
)

// Format is an agent's kind of transcript, as one project may have it.
type Format struct {
	*agent.History
	// Project is the project's root.
	Project string
}

// Owns reports whether a recorded working directory is the project's.
func (f Format) Owns(cwd string) bool {
	return filepath.IsAbs(cwd) && hostpath.Contains(f.Project, filepath.Clean(cwd))
}

// Directory returns the working directory that a transcript records, or nothing if it has none yet.
func (f Format) Directory(r io.Reader) (cwd string, err error) {
	name := []byte(`"` + f.Cwd[strings.LastIndex(f.Cwd, ".")+1:] + `"`)
	_, err = eachLine(r, func(line []byte) error {
		if !bytes.Contains(line, name) {
			return nil
		}
		if tree, ok := parse(line); ok && has(tree, f.Header) {
			if found := texts(tree, f.Cwd); len(found) > 0 {
				cwd = found[len(found)-1]
				return io.EOF
			}
		}
		return nil
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cwd, err
}

// portable returns a line as the other side may have it, or nothing. It is its own
// result's result, so that both sides' lines can be compared in this form.
func (f Format) portable(line []byte) []byte {
	mayBeLocal := slices.ContainsFunc(f.Local, func(local agent.LocalValue) bool { return mayHave(line, local.When) })
	if !mayBeLocal && (f.Header == nil || !mayHave(line, f.Header)) {
		return line
	}
	tree, ok := parse(line)
	if !ok || (f.Header != nil && has(tree, f.Header) && slices.ContainsFunc(texts(tree, f.Cwd), func(cwd string) bool { return !f.Owns(cwd) })) {
		return nil
	}
	cleared := false
	for _, local := range f.Local {
		if !has(tree, local.When) {
			continue
		}
		for _, value := range members(&tree, local.Clear) {
			// The padding keeps the later lines where they were: a fork names its parent's by offset.
			value.Value = hujson.Literal(fmt.Sprintf("%-*s", min(value.EndOffset-value.StartOffset, 1e6), "null"))
			cleared = true
		}
	}
	if !cleared {
		return line
	}
	return tree.Pack()
}

// mayHave rules most lines out without parsing them. An escape can spell any letter.
func mayHave(line []byte, members map[string]string) bool {
	for _, value := range members {
		if !bytes.Contains(line, []byte(value)) {
			return bytes.Contains(line, []byte(`\u00`))
		}
	}
	return true
}

func parse(line []byte) (hujson.Value, bool) {
	if bytes.Count(line, []byte(",")) > maxValues {
		return hujson.Value{}, false
	}
	tree, err := hujson.Parse(line)
	return tree, err == nil
}

// members returns every value at a dotted path. A name may be repeated, and readers differ on which one counts.
func members(tree *hujson.Value, path string) []*hujson.Value {
	object, ok := tree.Value.(*hujson.Object)
	if !ok {
		return nil
	}
	first, rest, deeper := strings.Cut(path, ".")
	var found []*hujson.Value
	for i := range object.Members {
		member := &object.Members[i]
		switch name, _ := member.Name.Value.(hujson.Literal); {
		case name.String() != first:
		case deeper:
			found = append(found, members(&member.Value, rest)...)
		default:
			found = append(found, &member.Value)
		}
	}
	return found
}

func texts(tree hujson.Value, path string) []string {
	var found []string
	for _, value := range members(&tree, path) {
		if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			found = append(found, literal.String())
		}
	}
	return found
}

func has(tree hujson.Value, wanted map[string]string) bool {
	for path, value := range wanted {
		if !slices.Contains(texts(tree, path), value) {
			return false
		}
	}
	return true
}

// eachLine passes on the lines that are JSON objects. It returns how many bytes it
// is done with, which leaves out a last line that is still being written.
func eachLine(r io.Reader, use func(line []byte) error) (done int64, err error) {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 32<<10), maxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end+1], nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() {
		line, ended := bytes.CutSuffix(scanner.Bytes(), []byte("\n"))
		if bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
			if err := use(line); err != nil {
				return done, err
			}
		} else if !ended {
			break
		}
		done += int64(len(scanner.Bytes()))
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return done, fmt.Errorf("it has a line of over %d MiB", maxLine>>20)
	}
	return done, scanner.Err()
}
