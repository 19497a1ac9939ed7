package providers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// listPatience keeps one provider that hangs from holding up the others' list.
const listPatience = 20 * time.Second

// ListEverywhere asks each provider that is set up, and returns the newest first. It fails only if none answers.
func (s *Switchboard) ListEverywhere(ctx context.Context, warn func(id string, err error)) ([]provider.Record, error) {
	usual, err := s.Usual()
	if err != nil {
		return nil, err
	}
	entries, err := s.All(ctx)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.ID != usual && !s.isSetUp(entry.Definition) })
	lists, failures := make([][]provider.Record, len(entries)), make([]error, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		asking.Go(func() { lists[i], failures[i] = s.listInTime(ctx, entry.ID) })
	}
	asking.Wait()
	if ctx.Err() != nil || !slices.Contains(failures, nil) {
		return nil, errors.Join(append(failures, ctx.Err())...)
	}
	for i, err := range failures {
		if err != nil {
			warn(entries[i].ID, err)
		}
	}
	return newestFirst(slices.Concat(lists...)), nil
}

func (s *Switchboard) listInTime(ctx context.Context, id string) (records []provider.Record, err error) {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	opened, err := s.Open(ctx, Choice{ID: id})
	if err == nil {
		records, err = opened.List(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = &provider.Error{Code: provider.CodeNoAnswer, Message: fmt.Sprintf("no answer in %v", listPatience), Suggestion: "run `agentbox provider doctor " + id + "`"}
	}
	return records, err
}

// isSetUp keeps a list from calling the default address of a service that the user has never heard of.
func (s *Switchboard) isSetUp(definition provider.Definition) bool {
	if definition.Kind != provider.BuiltIn || definition.Local {
		return true
	}
	options, err := Options(s.host.State, definition, Choice{})
	return err != nil || slices.ContainsFunc(options, func(option Option) bool { return option.Source != userconfig.FromDefault })
}
