// Package installer decides what may go into the plugin store, and gets the user's consent to it.
package installer

import (
	"context"
	"errors"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/store"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// Registry is what the installer needs of the list of providers, and of their settings.
type Registry interface {
	IsBuiltIn(id string) bool
	// Handshake opens a provider with its options, less the withheld ones, and closes it.
	Handshake(ctx context.Context, d provider.Definition, withheld []string) error
	// StoredSecrets names the options that are stored as secrets, or are among the declared ones and have a value.
	StoredSecrets(id string, declared []string) ([]string, error)
	ForgetOption(id, key string) error
	ForgetOptions(id string) error
	// UnsetDefault reports whether id was the default.
	UnsetDefault(id string) (bool, error)
}

// Installer changes the store for one command.
type Installer struct {
	Store    store.Store
	Registry Registry
	Streams  ui.Streams
	// Unattended is for --json and --quiet, which show no screen and ask no question.
	Unattended bool
	// These are the flags by which the user consents ahead.
	Yes, AllowUnpinned, AllowInsecure bool
}

// confirm asks, unless --yes has answered.
func (i Installer) confirm(ctx context.Context, what, question string) error {
	if i.Yes {
		return nil
	} else if !i.canAsk() {
		return refusal(what+" needs your consent, and nobody can be asked", "add --yes, or run it on a terminal without --json and --quiet")
	}
	if yes, err := i.Streams.Confirm(ctx, ui.OneLine(question), false); yes || err != nil {
		return err
	}
	return refusal("nothing was changed", "answer yes to go ahead")
}

func (i Installer) canAsk() bool { return !i.Unattended && i.Streams.Interactive() }

func refusal(message, next string) error {
	return &provider.Error{Code: provider.CodeTrust, Message: message, Suggestion: next}
}

func isCancelled(err error) bool { return errors.Is(err, context.Canceled) }
