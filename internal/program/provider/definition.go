package provider

import (
	"context"

	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Default is the id of the provider of a user who has chosen none.
const Default = "docker"

// Kind says how a provider runs.
type Kind string

// The kinds.
const (
	BuiltIn Kind = "builtin"
	Plugin  Kind = "exec"
)

// Definition describes a provider before it is opened.
type Definition struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Kind, Trust and Version are filled in for a built-in.
	Kind  Kind   `json:"kind"`
	Trust string `json:"trust"`
	// Features is the most that it can do. An opened provider may have fewer.
	Features []Feature `json:"features"`
	Fields   []Field   `json:"fields"`
	// Local means that listing its sandboxes asks nothing but this machine.
	Local bool `json:"-"`
	// AnyOf, unless empty, lists groups of fields, of which one must be set in full.
	AnyOf [][]string `json:"-"`
	// Open should leave the network alone until the first call.
	Open func(context.Context, Host) (Provider, error) `json:"-"`
}

// Host is what a provider gets from agentbox.
type Host struct {
	State state.Dir
	// Streams are for progress and notices.
	Streams ui.Streams
	// Verbose asks for details on Streams too.
	Verbose bool
	Options Options
}

// Options holds the fields that have a value. Each has passed Field.Check, so a bool is "true" or "false".
type Options map[string]string
