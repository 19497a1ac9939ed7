package toolchain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/statefile"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/ui"
)

// consent is what is known of a project's right to mise's hosts.
type consent string

const (
	// unpinned means that a sandbox has run while there were no pins, and so may have written any.
	unpinned consent = "unpinned"
	// told means that there was no terminal to ask on.
	told     consent = "told"
	granted  consent = "granted"
	declined consent = "declined"
)

// AllowedHosts returns the hosts that the pins may add to the allowlist. Pins that are older than the
// project's first sandbox are the user's. For later ones it asks, once. Call it before each sandbox starts.
func (p Pins) AllowedHosts(ctx context.Context, streams ui.Streams, dir state.ProjectDir) ([]string, error) {
	file := dir.Path("pins-consent")
	recorded, err := os.ReadFile(file)
	before := consent(recorded)
	now := before
	switch first := errors.Is(err, os.ErrNotExist); {
	case first && len(p) == 0:
		now = unpinned
	case first:
		now = granted
	case len(p) > 0 && before != granted && before != declined:
		if now, err = p.ask(ctx, streams, before); err != nil {
			return nil, err
		}
	}
	if now != before {
		if err := statefile.Write(file, []byte(now)); err != nil {
			return nil, err
		}
	}
	if now != granted {
		return nil, nil
	}
	return p.hosts(), nil
}

func (p Pins) ask(ctx context.Context, streams ui.Streams, before consent) (consent, error) {
	name, hosts := filepath.Base(slices.Min(slices.Collect(maps.Keys(p)))), strings.Join(p.hosts(), " ")
	yes, err := streams.Confirm(ctx, fmt.Sprintf("%s now pins a tool's version. Let sandboxes download tools from %s?", name, hosts), false)
	switch {
	case errors.Is(err, ui.ErrNoTerminal):
		if before != told {
			streams.Notice("%s is new, and a sandbox may have written it, so mise's download hosts stay closed; to open them, run `agentbox net allow %s`", name, hosts)
		}
		return told, nil
	case yes:
		return granted, err
	}
	return declined, err
}
