package main

import (
	"errors"
	"slices"
	"time"
)

// contender is one way to do the timed job.
type contender struct {
	run     func() error
	timings timings
}

func (w *workspace) contender(argv ...string) *contender {
	return &contender{run: func() error {
		_, err := w.output(argv[0], argv[1:]...)
		return err
	}}
}

// warmUps are untimed rounds, which fill caches and create Compose's network.
const warmUps = 2

// race runs each contender once a round, in an order that rotates, with settle before every run.
func (w *workspace) race(settle func() error, contenders ...*contender) error {
	for round := range warmUps + w.rounds {
		for turn := range contenders {
			c := contenders[(round+turn)%len(contenders)]
			if err := settle(); err != nil {
				return err
			}
			start := time.Now()
			if err := c.run(); err != nil {
				return err
			}
			if round >= warmUps {
				c.timings = append(c.timings, time.Since(start))
			}
		}
	}
	return settle()
}

func measureCold(w *workspace) ([]row, error) {
	ours := w.contender(w.agentbox(), "run", "--", "true")
	docker := w.contender(append([]string{"docker"}, w.dockerRunArgs()...)...)
	floor := &contender{run: w.createAndStart}
	contenders := []*contender{ours, docker, floor}

	const againstCompose = "New sandbox, against `docker compose run --rm`"
	var compose *contender
	switch command, err := w.composeCommand(); {
	case err == nil:
		compose = w.contender(slices.Concat(command, []string{"run", "--rm", "twin", "true"})...)
		contenders = append(contenders, compose)
		defer w.removeComposeNetwork()
	case !errors.Is(err, errNoCompose):
		return nil, err
	}
	if err := w.race(w.settle, contenders...); err != nil {
		return nil, err
	}
	composeRow := row{what: againstCompose, baseline: errNoCompose.Error()}
	if compose != nil {
		composeRow = compare(againstCompose, ours.timings, compose.timings, 0.4)
	}
	return []row{
		compare("New sandbox, against `docker run --rm`", ours.timings, docker.timings, 0.5),
		composeRow,
		compare("New sandbox, against the API's bare create and start", ours.timings, floor.timings, 0),
	}, nil
}

func (w *workspace) removeComposeNetwork() {
	if err := w.engine.call("DELETE", "/networks/bench-"+w.projectID+"_default", nil, nil); err != nil {
		status("%v", err)
	}
}

func measureWarm(w *workspace) (rows []row, err error) {
	err = w.withSandbox(func(box sandbox) error {
		ours := w.contender(w.agentbox(), "run", "--", "true")
		docker := w.contender("docker", "exec", "--user", w.twin.user, "--workdir", w.dir, box.container.ID, "true")
		if err := w.race(func() error { return w.pause(calm) }, ours, docker); err != nil {
			return err
		}
		rows = []row{compare("Running sandbox, against `docker exec`", ours.timings, docker.timings, 0.5)}
		return nil
	})
	return rows, err
}

func (w *workspace) pause(duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
}
