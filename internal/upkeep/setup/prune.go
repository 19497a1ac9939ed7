package setup

import (
	"context"
	"errors"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/upkeep/prune"
)

// PruneOptions say how much Prune removes, and how it reports.
type PruneOptions struct {
	Yes, JSON bool
	// All also removes missing projects that may exist elsewhere.
	All bool
}

// Prune lists and removes what vanished projects and older versions left behind. With JSON it never asks.
func (w Workflow) Prune(ctx context.Context, options PruneOptions) error {
	docker, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer docker.Close()
	plan, err := prune.Find(ctx, w.State, docker, options.All)
	if err != nil {
		return err
	}
	if options.JSON {
		if options.Yes {
			err = plan.Apply(ctx)
		}
		return errors.Join(err, w.JSON(plan))
	}

	for _, item := range plan.Remove {
		w.say("remove  %s %s: %s", item.Kind, item.Name, item.Why)
	}
	for _, item := range plan.Keep {
		w.say("keep    what belongs to %s, which is missing: %s", item.Name, item.Why)
	}
	if len(plan.Remove) == 0 {
		w.say("There is nothing to remove.")
		return nil
	}
	if err := w.confirmRemoval(ctx, "prune", options.Yes); err != nil {
		return err
	}
	if err := plan.Apply(ctx); err != nil {
		return err
	}
	w.say("Pruned.")
	return nil
}
