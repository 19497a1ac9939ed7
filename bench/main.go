// Command bench times what users wait for, side by side with Docker's and git's
// own commands, and prints a Markdown table. `make bench` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

type options struct {
	binary, presets, agent string
	rounds                 int
	scenes, sizes          string
	keep, write            bool
}

// A scene sets something up, and measures what depends on it.
type scene struct {
	name    string
	measure func(*workspace) error
	// oneSize marks a scene that does not depend on the workspace's size.
	oneSize bool
}

var scenes = []scene{
	{name: "cold", measure: measureCold},
	{name: "large", measure: measureLarge, oneSize: true},
	{name: "joined", measure: measureJoined},
	{name: "idle", measure: measureIdle},
	{name: "lifecycle", measure: measureLifecycle},
	{name: "history", measure: measureHistory},
	{name: "network", measure: measureNetwork},
	{name: "download", measure: measureDownload, oneSize: true},
	{name: "create", measure: measureCreate, oneSize: true},
	{name: "programs", measure: measurePrograms},
	{name: "transfers", measure: measureTransfers},
}

func main() {
	var o options
	flag.StringVar(&o.scenes, "scenes", strings.Join(sceneNames(), ","), "what to measure")
	flag.StringVar(&o.sizes, "sizes", "usual,tenfold", "at which sizes")
	flag.IntVar(&o.rounds, "rounds", 21, "the most timed runs of a command")
	flag.StringVar(&o.binary, "binary", "dist/agentbox", "the agentbox to measure")
	flag.StringVar(&o.presets, "presets", harness.AllPresets, "the project's presets")
	flag.StringVar(&o.agent, "agent", "claude", "the agent to install")
	flag.BoolVar(&o.keep, "keep", false, "keep the projects, and print how to run agentbox in them")
	flag.BoolVar(&o.write, "write", false, "put the table and its chart in "+pagePath)
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		status("%v", err)
		os.Exit(1)
	}
}

func sceneNames() (names []string) {
	for _, s := range scenes {
		names = append(names, s.name)
	}
	return names
}

// choose splits a flag's list, which may only hold known names.
func choose(flag, list string, known []string) ([]string, error) {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("-%s: %q is none of %s", flag, name, strings.Join(known, ", "))
		}
	}
	return names, nil
}

func run(ctx context.Context, o options) error {
	names, err := choose("scenes", o.scenes, sceneNames())
	if err != nil {
		return err
	}
	sizes, err := choose("sizes", o.sizes, sizeNames[:])
	if err != nil {
		return err
	}
	if o.rounds < 1 {
		return fmt.Errorf("-rounds %d: it takes at least one", o.rounds)
	}
	var results table
	for at, name := range sizeNames {
		if err == nil && slices.Contains(sizes, name) {
			err = measure(ctx, o, size(at), names, &results)
		}
	}
	fmt.Print(results.markdown()) // after a failure too: these took minutes
	if err != nil || !o.write {
		return err
	}
	return writePage(results.markdown())
}

func measure(ctx context.Context, o options, at size, names []string, results *table) error {
	w, err := newWorkspace(ctx, o, at, results)
	if err != nil {
		return err
	}
	defer w.close()
	status("making a project of %s size; its image may need a build", sizeNames[at])
	if err := w.makeProject(); err != nil {
		return err
	}
	if results.machine, err = w.describeMachine(); err != nil {
		return err
	}
	for _, s := range scenes {
		if !slices.Contains(names, s.name) || s.oneSize && at != usual {
			continue
		}
		start := time.Now()
		if err := s.measure(w); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		status("%s took %.0f s", s.name, time.Since(start).Seconds())
	}
	return nil
}

func status(format string, args ...any) { fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...) }
