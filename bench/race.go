package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A step does something, to its end.
type step func() error

// steps runs them in turn. Any may be nil.
func steps(all ...step) step {
	return func() error {
		for _, next := range all {
			if next == nil {
				continue
			}
			if err := next(); err != nil {
				return err
			}
		}
		return nil
	}
}

// A way is agentbox's or a baseline's means of doing a job.
type way struct {
	name string
	run  step
	// prepare comes before each run, untimed.
	prepare step
	// limit is the target for each ratio that this way is part of, or 0.
	limit float64
}

// A job gives a row for each pair of one of ours and one of theirs.
type job struct {
	ours, theirs []way
	// settle comes before each run of any way, untimed. The default is a short pause.
	settle step
	// rounds is the number of timed runs. The default is fewRounds, or all of -rounds for a job with a target.
	rounds int
}

// versus is the job of one command. A baseline with no name is left out.
func versus(what string, ours step, baseline string, theirs step) job {
	j := job{ours: []way{{name: what, run: ours}}}
	if baseline != "" {
		j.theirs = []way{{name: baseline, run: theirs}}
	}
	return j
}

func alone(what string, ours step) job { return versus(what, ours, "", nil) }

func (j job) after(settle step) job { j.settle = settle; return j }

func (j job) times(rounds int) job { j.rounds = rounds; return j }

const (
	fewRounds = 5
	// slowRounds is for jobs that take seconds. They get no untimed round: the median leaves out a slow first run.
	slowRounds = 3
)

// race measures jobs, and adds their rows to the table.
func (w *workspace) race(jobs ...job) step {
	return func() error {
		for _, j := range jobs {
			took, err := w.timeWays(j)
			if err != nil {
				return err
			}
			w.recordJob(j, took)
		}
		return nil
	}
}

func (w *workspace) recordJob(j job, took []timings) {
	for i, ours := range j.ours {
		if len(j.theirs) == 0 {
			w.record(ours.name, "", figure{ours: took[i].String()})
		}
		for k, theirs := range j.theirs {
			w.record(ours.name, theirs.name, compare(took[i], took[len(j.ours)+k], max(ours.limit, theirs.limit)))
		}
	}
}

// timeWays runs each way once a round, in an order that rotates. Round 0 fills caches, and does not count.
func (w *workspace) timeWays(j job) ([]timings, error) {
	ways := slices.Concat(j.ours, j.theirs)
	rounds := min(w.rounds, fewRounds)
	if slices.ContainsFunc(ways, func(way way) bool { return way.limit > 0 }) {
		rounds = w.rounds
	}
	rounds = min(cmp.Or(j.rounds, rounds), w.rounds)
	if j.settle == nil {
		j.settle = w.pause(10 * time.Millisecond)
	}
	took := make([]timings, len(ways))
	for round := range 1 + rounds {
		if round == 0 && j.rounds == slowRounds {
			continue
		}
		for turn := range ways {
			i := (round + turn) % len(ways)
			err := steps(j.settle, ways[i].prepare)()
			start := time.Now()
			if err == nil {
				err = ways[i].run()
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", ways[i].name, err)
			}
			if round > 0 {
				took[i] = append(took[i], time.Since(start))
			}
		}
	}
	return took, j.settle()
}

func (w *workspace) pause(duration time.Duration) step {
	return func() error {
		select {
		case <-time.After(duration):
			return nil
		case <-w.ctx.Done():
			return w.ctx.Err()
		}
	}
}

// timings are the durations of one way's runs.
type timings []time.Duration

func median(t timings) time.Duration {
	sorted := slices.Sorted(slices.Values(t))
	return (sorted[(len(t)-1)/2] + sorted[len(t)/2]) / 2
}

// String gives the median, and the median distance from it.
func (t timings) String() string {
	middle := median(t)
	distances := make(timings, len(t))
	for i, took := range t {
		distances[i] = (took - middle).Abs()
	}
	decimals := 0
	if middle < time.Millisecond {
		decimals = 2
	} else if middle < 10*time.Millisecond {
		decimals = 1
	}
	return fmt.Sprintf("%.*f ±%.*f ms", decimals, middle.Seconds()*1000, decimals, median(distances).Seconds()*1000)
}

func compare(ours, theirs timings, limit float64) figure {
	ratio := median(ours).Seconds() / median(theirs).Seconds()
	f := figure{ours: ours.String(), theirs: theirs.String(), ratio: fmt.Sprintf("%.2f", ratio)}
	if limit > 0 {
		f.target, f.missed = fmt.Sprintf("≤ %g", limit), ratio > limit
	}
	return f
}
