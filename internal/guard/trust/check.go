package trust

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// ErrNotApproved means that the definition changed, and the user has not agreed.
var ErrNotApproved = errors.New("the sandbox's definition is not approved")

// Check returns the definition that config makes, if it is approved. If not,
// it shows what changed and what that grants, and asks on a terminal.
func Check(ctx context.Context, streams ui.Streams, st state.Dir, p project.Project, config project.Config) (*Definition, error) {
	approved, err := storeOf(st, p).read()
	if err != nil {
		return nil, err
	}
	if d := unchanged(st, p, config, approved); d != nil {
		return d, nil
	}
	review, err := NewReview(ctx, st, p, config)
	if err != nil {
		return nil, err
	}
	if review.Needed() {
		fmt.Fprint(streams.Err, review)
		if err := Ask(ctx, streams); err != nil {
			return nil, err
		}
	}
	return review.Approve()
}

// Ask asks whether the review that was just shown is approved.
func Ask(ctx context.Context, streams ui.Streams) error {
	yes, err := streams.Confirm(ctx, "Approve this?", false)
	switch {
	case errors.Is(err, ui.ErrNoTerminal):
		return fmt.Errorf("%w: review it with `agentbox trust` on a terminal, or run `agentbox trust --yes` in a script", ErrNotApproved)
	case err == nil && !yes:
		return fmt.Errorf("%w: undo the change, or approve it with `agentbox trust`", ErrNotApproved)
	}
	return err
}

// Unapproved returns a definition that reads what it refers to from disk. It is for display, never for a sandbox.
func Unapproved(st state.Dir, p project.Project, config project.Config) *Definition {
	return &Definition{Config: config, project: p.Main(), checkout: p, state: st, referred: map[string][]byte{}, open: true}
}

// ForDisplay is Unapproved, but reuses the last merge of a definition that is approved.
func ForDisplay(st state.Dir, p project.Project, config project.Config) *Definition {
	if approved, err := storeOf(st, p).read(); err == nil {
		if d := unchanged(st, p, config, approved); d != nil {
			return d
		}
	}
	return Unapproved(st, p, config)
}

// unchanged is the usual case, which parses nothing. It returns nil if a review is due.
func unchanged(st state.Dir, p project.Project, config project.Config, approved approval) *Definition {
	d := Unapproved(st, p, config)
	for path := range approved.Referred {
		_, _ = d.refer(path) // a file that cannot be read is left out, and so differs
	}
	d.open = false
	now := d.digests()
	if approved.Complete && maps.Equal(now.Files, approved.Files) && maps.Equal(now.Referred, approved.Referred) {
		return d
	}
	return nil
}
