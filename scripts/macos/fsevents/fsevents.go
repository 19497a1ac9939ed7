// Package fsevents takes the place of the library of that name, which needs cgo.
//
// On macOS, Compose imports it for `compose watch`. agentbox never calls that,
// so these declarations only let a macOS binary be built from any machine.
package fsevents

import (
	"errors"
	"time"
)

// The flags that Compose names.
const (
	FileEvents = 1 << iota
	IgnoreSelf
	ItemCreated
	ItemIsDir
)

// Event is never sent.
type Event struct {
	Path  string
	Flags int
}

// EventStream never starts.
type EventStream struct {
	Events  chan []Event
	Paths   []string
	Flags   int
	Latency time.Duration
	EventID uint64
}

// Start fails.
func (*EventStream) Start() error { return errors.ErrUnsupported }

// Stop does nothing.
func (*EventStream) Stop() {}

// LatestEventID is 0.
func LatestEventID() uint64 { return 0 }
