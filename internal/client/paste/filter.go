// Package paste picks the user's pastes of images out of a terminal's input.
//
// That input is not all the user's: a program can ask the terminal questions,
// and some answers repeat the program's own text. So a key or a path counts only
// outside such a reply and not on its heels, and only if it is bracketed as a
// paste or is all that one read brought.
package paste

import (
	"bytes"
	"io"
	"time"
)

const (
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	maxPaths             = 16 << 10
	// echoTime is the silence that must follow a reply, in case its text held a false end.
	echoTime = 100 * time.Millisecond
	// staleTime is the silence after which an unfinished sequence was a key, such as Alt-].
	staleTime = 2 * time.Second
)

// Fetch brings in the images whose paths are in text, or with no text the clipboard's.
// It returns what to paste instead, or nothing to leave the input as it is.
type Fetch func(text []byte) string

type filter struct {
	keys  io.Reader
	fetch Fetch
	now   func() time.Time

	scanner
	// distrust is the silence still needed since the last reply.
	distrust time.Duration
	// inPaste is true between the markers, and endMatched is how much of the second has come.
	inPaste    bool
	endMatched int
	// holding means that the paste may yet be a path. No program acts on a paste before its end, so none waits for held.
	holding bool
	held    []byte

	out bytes.Buffer
	err error
}

// Filter passes on a raw terminal's input, with pasted images replaced by what fetch returns.
func Filter(keys io.Reader, fetch Fetch) io.Reader {
	return &filter{keys: keys, fetch: fetch, now: time.Now}
}

func (f *filter) Read(data []byte) (int, error) {
	for f.out.Len() == 0 && f.err == nil {
		// Only time spent waiting for the terminal is silence: a sandbox can stall the time between reads.
		start := f.now()
		var n int
		n, f.err = f.keys.Read(data)
		f.take(data[:n], f.now().Sub(start))
		if f.err != nil {
			f.release()
		}
	}
	if f.out.Len() == 0 {
		return 0, f.err
	}
	return f.out.Read(data)
}

func (f *filter) take(chunk []byte, silence time.Duration) {
	f.distrust = max(f.distrust-silence, 0)
	if silence >= staleTime {
		f.release()
		f.scanner, f.inPaste = scanner{}, false
	}
	if !f.inPaste && f.atRest() && f.distrust == 0 {
		if instead := f.replaceWhole(chunk); instead != "" {
			f.scanner = scanner{}
			f.out.WriteString(instead)
			return
		}
	}
	for _, b := range chunk {
		if f.inPaste {
			f.takePasted(b)
			continue
		}
		f.out.WriteByte(b)
		if f.state == inReply {
			f.distrust = echoTime
		}
		if f.step(b) {
			f.inPaste, f.endMatched, f.holding = true, 0, f.distrust == 0
		}
	}
	if f.holding && !mayBePaths(f.held[:len(f.held)-f.endMatched]) {
		f.release()
	}
}

// replaceWhole handles Ctrl-V, and a file dropped while bracketed paste is off.
func (f *filter) replaceWhole(chunk []byte) string {
	if isCtrlV(chunk) {
		if path := f.fetch(nil); path != "" {
			return pasteStart + path + pasteEnd
		}
		return ""
	}
	return f.replacePaths(chunk)
}

// replacePaths keeps the space or line end that follows the paths.
func (f *filter) replacePaths(text []byte) string {
	if looksLikeImages(text) {
		if paths := f.fetch(text); paths != "" {
			return paths + string(text[len(bytes.TrimRight(text, " \r\n")):])
		}
	}
	return ""
}

func (f *filter) takePasted(b byte) {
	if f.holding {
		f.held = append(f.held, b)
	} else {
		f.out.WriteByte(b)
	}
	if b != pasteEnd[f.endMatched] {
		f.endMatched = 0
	}
	if b == pasteEnd[f.endMatched] {
		f.endMatched++
	}
	if f.endMatched < len(pasteEnd) {
		return
	}
	if f.inPaste = false; f.holding {
		if instead := f.replacePaths(f.held[:len(f.held)-len(pasteEnd)]); instead != "" {
			f.held = []byte(instead + pasteEnd)
		}
		f.release()
	}
}

func (f *filter) release() {
	f.out.Write(f.held)
	f.holding, f.held = false, nil
}
