// Package e2bwire holds the messages of E2B's protocol, for our client of it and our server.
//
// Sandboxes are made through a REST API. Processes and files belong to envd, the daemon in each sandbox,
// which speaks Connect with JSON: https://connectrpc.com/docs/protocol
package e2bwire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// EnvdPort is where envd listens.
const EnvdPort = 49983

// The headers.
const (
	HeaderAPIKey      = "X-API-Key" //nolint:gosec // a name
	HeaderNextToken   = "X-Next-Token"
	HeaderAccessToken = "X-Access-Token"
	HeaderSandboxID   = "E2b-Sandbox-Id"
	HeaderSandboxPort = "E2b-Sandbox-Port"
	HeaderTimeout     = "Connect-Timeout-Ms"
)

// The services of envd. A call's path is one of these and the method's name.
const (
	ProcessService = "/process.Process/"
	FileService    = "/filesystem.Filesystem/"
)

// Code is a kind of failure in Connect.
type Code string

// The codes in use.
const (
	Aborted           Code = "aborted"
	AlreadyExists     Code = "already_exists"
	DeadlineExceeded  Code = "deadline_exceeded"
	Internal          Code = "internal"
	InvalidArgument   Code = "invalid_argument"
	NotFound          Code = "not_found"
	PermissionDenied  Code = "permission_denied"
	ResourceExhausted Code = "resource_exhausted"
	Unauthenticated   Code = "unauthenticated"
	Unavailable       Code = "unavailable"
	Unimplemented     Code = "unimplemented"
)

// Failure is the body of a call that failed.
type Failure struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Empty is a message with no fields.
type Empty struct{}

// StreamEnd is the last message of a stream.
type StreamEnd struct {
	Error *Failure `json:"error,omitempty"`
}

const (
	// StreamType is the content type of a stream, and of the request for one.
	StreamType = "application/connect+json"
	// maxEnvelope bounds one message of a stream.
	maxEnvelope = 4 << 20
	endOfStream = 2
)

// Envelope frames one message of a stream: a byte of flags, the length, and the JSON.
func Envelope(message any) []byte {
	var flags byte
	if _, last := message.(StreamEnd); last {
		flags = endOfStream
	}
	data, _ := json.Marshal(message) // only plain data
	return append(binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(data))), data...)
}

// ReadEnvelope returns the JSON of the next message, which is a StreamEnd if it is the last.
func ReadEnvelope(r io.Reader) (data []byte, last bool, err error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, false, err
	}
	flags, size := header[0], binary.BigEndian.Uint32(header[1:])
	if flags&^endOfStream != 0 || size > maxEnvelope {
		return nil, false, fmt.Errorf("not an uncompressed Connect message of at most %d MiB", maxEnvelope>>20)
	}
	data = make([]byte, size)
	_, err = io.ReadFull(r, data)
	return data, flags == endOfStream, err
}
