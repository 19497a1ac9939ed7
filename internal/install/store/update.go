package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/ui"
	"github.com/agentbox-cli/agentbox/internal/ui/progress"
)

// Update makes the latest version of each program current. It works on all at once, shows
// progress, prints a line for each, and fails at the end if any failed.
func (s Store) Update(ctx context.Context, streams ui.Streams, programs []Program) error {
	return s.useAll(ctx, streams, programs, release.Latest)
}

// Ensure is Update for the programs that are not installed. For the others it asks no server.
func (s Store) Ensure(ctx context.Context, streams ui.Streams, programs []Program) error {
	return s.Update(ctx, streams, slices.DeleteFunc(slices.Clone(programs), func(program Program) bool {
		current, err := s.Current(program.Name)
		return err == nil && (s.Arch == "" || s.Arch == current.Arch)
	}))
}

// Select is Use with progress and a printed result.
func (s Store) Select(ctx context.Context, streams ui.Streams, program Program, version string) error {
	return s.useAll(ctx, streams, []Program{program}, version)
}

func (s Store) useAll(ctx context.Context, streams ui.Streams, programs []Program, version string) error {
	changes, failures := make([]Switch, len(programs)), make([]error, len(programs))
	display := progress.New(streams)
	var running sync.WaitGroup
	for i, program := range programs {
		task := display.Add(program.Name)
		running.Go(func() {
			defer task.Done()
			changes[i], failures[i] = s.Use(ctx, program, version, task)
		})
	}
	running.Wait()
	display.Wait()
	for i, change := range changes {
		if failures[i] != nil {
			failures[i] = fmt.Errorf("cannot install %s: %w", programs[i].Name, failures[i])
			continue
		}
		fmt.Fprintln(streams.Out, change)
		if change.Downloaded && !change.To.Verified {
			streams.Notice("%s %s was not verified, because its maker publishes no checksum", change.To.Name, change.To.Version)
		}
	}
	return errors.Join(failures...)
}

func (s Switch) String() string {
	switch {
	case s.From == "" || s.From == s.To.Version && s.Downloaded:
		return fmt.Sprintf("%s %s installed", s.To.Name, s.To.Version)
	case s.From == s.To.Version:
		return fmt.Sprintf("%s %s is already current", s.To.Name, s.To.Version)
	}
	return fmt.Sprintf("%s %s -> %s", s.To.Name, s.From, s.To.Version)
}
