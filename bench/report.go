package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"
)

// row is one line of the table.
type row struct{ what, agentbox, baseline, ratio, target string }

// timings are the durations of one command's runs.
type timings []time.Duration

func (t timings) median() time.Duration {
	sorted := slices.Sorted(slices.Values(t))
	return (sorted[(len(t)-1)/2] + sorted[len(t)/2]) / 2
}

func (t timings) String() string {
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return fmt.Sprintf("%.1f ms (%.0f–%.0f)", ms(t.median()), ms(slices.Min(t)), ms(slices.Max(t)))
}

// compare makes the row for two timed commands. A limit of 0 means that there is no target.
func compare(what string, ours, theirs timings, limit float64) row {
	ratio := ours.median().Seconds() / theirs.median().Seconds()
	r := row{what: what, agentbox: ours.String(), baseline: theirs.String(), ratio: fmt.Sprintf("%.2f", ratio)}
	if limit > 0 {
		r.target = verdict(fmt.Sprintf("≤ %g", limit), ratio <= limit)
	}
	return r
}

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": **missed**"
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

func (w *workspace) report(table []row) error {
	var engine struct{ Version string }
	if err := w.engine.call("GET", "/version", nil, &engine); err != nil {
		return err
	}
	fmt.Printf("Docker %s, %s/%s, %d cores, uid %d. %d files, presets %q, agents %q, %d mounts.\n",
		engine.Version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), w.user.UID, w.files, w.presets, w.agents, len(w.twin.mounts))
	fmt.Printf("Times are medians of %d interleaved runs, with the range.\n\n", w.rounds)
	fmt.Println("| Measurement | agentbox | Baseline | Ratio | Target |\n|---|---|---|---|---|")
	for _, r := range table {
		fmt.Printf("| %s | %s | %s | %s | %s |\n", r.what, r.agentbox, r.baseline, r.ratio, r.target)
	}
	return nil
}
