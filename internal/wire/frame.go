// Package wire is the protocol between the CLI, the supervisor and the guest.
//
// A connection is a yamux session. Each call is one stream that starts with a
// frame naming the operation, and goes on with a reply, more frames or raw
// bytes. Every frame is bounded, because the guest is not trusted.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Kind says what a frame holds.
type Kind byte

// The kinds of frame. Operations take the values from 32 up.
const (
	KindReply   Kind = iota + 1 // JSON: the call's result
	KindError                   // JSON: RemoteError
	KindStdout                  // bytes
	KindStderr                  // bytes
	KindStopped                 // JSON null: the process was suspended
	KindExit                    // JSON: Exit
)

const (
	// HeaderSize is the room that PutHeader needs.
	HeaderSize = 5
	// MaxFrame bounds a frame from the host's side. A command line can take 2 MiB.
	MaxFrame = 8 << 20
	// MaxGuestFrame bounds a frame from the guest.
	MaxGuestFrame = 256 << 10
)

// PutHeader fills the first HeaderSize bytes of a frame whose payload follows them.
func PutHeader(frame []byte, kind Kind) {
	frame[0] = byte(kind)
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-HeaderSize))
}

// Send writes value as one JSON frame, in a single Write.
func Send(w io.Writer, kind Kind, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	frame := append(make([]byte, HeaderSize, HeaderSize+len(payload)), payload...)
	PutHeader(frame, kind)
	_, err = w.Write(frame)
	return err
}

// Frame is one message of a stream.
type Frame struct {
	Kind    Kind
	Payload []byte
}

// Read replaces f with the next frame, reusing its memory. It reads nothing past the frame's end.
func (f *Frame) Read(r io.Reader, limit int) error {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(header[1:]))
	if size > int64(limit) {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", size, limit)
	}
	if int64(cap(f.Payload)) < size {
		f.Payload = make([]byte, size)
	}
	f.Kind, f.Payload = Kind(header[0]), f.Payload[:size]
	_, err := io.ReadFull(r, f.Payload)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Decode reads a JSON payload into value. An error frame yields its error.
func (f *Frame) Decode(value any) error {
	if f.Kind != KindError {
		return json.Unmarshal(f.Payload, value)
	}
	remote := &RemoteError{}
	if err := json.Unmarshal(f.Payload, remote); err != nil {
		return err
	}
	return remote
}

// Words is a list of strings that survives JSON byte for byte: arguments,
// variables and paths need not be UTF-8.
type Words []string

// MarshalJSON encodes each word as base64.
func (w Words) MarshalJSON() ([]byte, error) {
	raw := make([][]byte, len(w))
	for i, word := range w {
		raw[i] = []byte(word)
	}
	return json.Marshal(raw)
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (w *Words) UnmarshalJSON(data []byte) error {
	var raw [][]byte
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*w = make(Words, len(raw))
	for i, word := range raw {
		(*w)[i] = string(word)
	}
	return nil
}
