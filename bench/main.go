// Command bench compares agentbox with Docker's own commands, side by side on
// the same image and mounts, and prints a Markdown table. `make bench` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

type options struct {
	binary, presets, agents string
	files, rounds           int
	idle                    time.Duration
	keep                    bool
}

var measurements = map[string]func(*workspace) ([]row, error){
	"cold": measureCold, "warm": measureWarm, "idle": measureIdle, "download": measureDownload, "large": measureLarge,
}

func main() {
	var o options
	rows := flag.String("rows", "cold,warm,idle,download,create,http,upload,large", "what to measure")
	flag.IntVar(&o.rounds, "rounds", 21, "timed runs of each command")
	flag.StringVar(&o.binary, "binary", "dist/agentbox", "the agentbox to measure")
	flag.StringVar(&o.presets, "presets", harness.AllPresets, "the project's presets")
	flag.StringVar(&o.agents, "agents", "claude", "the agents to install")
	flag.IntVar(&o.files, "files", 1000, "files in the project")
	flag.DurationVar(&o.idle, "idle", 10*time.Second, "how long to count wake-ups")
	flag.BoolVar(&o.keep, "keep", false, "keep the project, and print how to run agentbox in it")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, strings.Split(*rows, ","))
	stop()
	if err != nil {
		status("%v", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, names []string) error {
	for _, name := range names {
		if measurements[name] == nil {
			return fmt.Errorf("-rows: %q is none of %s", name, strings.Join(slices.Sorted(maps.Keys(measurements)), ", "))
		}
	}
	if o.rounds < 1 {
		return fmt.Errorf("-rounds %d: it takes at least one", o.rounds)
	}
	w, err := newWorkspace(ctx, o)
	if err != nil {
		return err
	}
	defer w.close()
	status("making a project of %d files; its image may need a build", o.files)
	if err := w.makeProject(); err != nil {
		return err
	}
	var table []row
	for _, name := range names {
		status("measuring: %s", name)
		rows, err := measurements[name](w)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		table = append(table, rows...)
	}
	return w.report(table)
}

func status(format string, args ...any) { fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...) }
