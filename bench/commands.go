package main

import (
	"errors"
	"path/filepath"
	"slices"
)

func measureCold(w *workspace) (err error) {
	cold := job{
		ours: []way{{name: "`run`, new sandbox", run: w.agentbox("run", "--", "true")}},
		theirs: []way{
			{name: "`docker run --rm`", run: w.runTwin(nil, "true"), limit: w.atUsual(0.5)},
			{name: "the API's bare create and start", run: w.createAndStart},
		},
		settle: w.settle,
	}
	if w.twin.compose != nil {
		cold.theirs = slices.Insert(cold.theirs, 1, way{name: "`docker compose run --rm`", run: w.compose("run", "--rm", "twin", "true"), limit: w.atUsual(0.4)})
		defer func() { err = errors.Join(err, w.compose("down")()) }()
	}
	return w.race(cold)()
}

// measureJoined times the commands that meet a running sandbox.
func measureJoined(w *workspace) error {
	join := w.inBoth("`run`, joining", "true")
	join.ours[0].limit = w.atUsual(0.5)
	return w.withBoth(func() error {
		return steps(
			w.race(join),
			w.measureEcho,
			w.race(
				w.launchAgent(),
				versus("`run --new`, beside another sandbox", w.agentbox("run", "--new", "--", "true"), "`docker run --rm`", w.runTwin(nil, "true")).after(w.pause(3*calm)),
				alone("`port add`", w.agentbox("port", "add", "0:3000")),
				alone("`net allow`", w.agentbox("net", "allow", "more.example.com")).after(w.bash("agentbox net forget more.example.com || true")),
				alone("`doctor`", w.agentbox("doctor")).times(slowRounds),
				alone("Completion of a sandbox's name", w.agentbox("__complete", "stop", "")),
			),
			w.measureListing,
		)()
	})
}

// launchAgent includes the check of the agent's settings. The twin runs the same file, without a launcher.
func (w *workspace) launchAgent() job {
	launch := w.inBoth("`run -- "+w.agent+" --version`, joining", w.agent, "--version")
	launch.theirs[0].run = w.docker("exec", w.twinName(), filepath.Join("/opt/agentbox/bin", w.agent, "current", w.agent), "--version")
	return launch
}

// measureListing adds to the one sandbox that runs.
func (w *workspace) measureListing() (err error) {
	for range w.scaled(sandboxes) - 1 {
		release, holdErr := w.hold()
		if holdErr != nil {
			return holdErr
		}
		defer func() { err = errors.Join(err, release()) }()
	}
	if err := w.pause(afterStart / 3)(); err != nil {
		return err
	}
	listing := versus("`ps`", w.agentbox("ps"), "`docker ps`", w.docker("ps", "--filter", "label="+w.label()))
	listing.theirs = append(listing.theirs, way{name: "`docker stats --no-stream`", run: w.docker("stats", "--no-stream")})
	return w.race(listing)()
}

// measureLifecycle times the commands that set up and take down.
func measureLifecycle(w *workspace) error {
	fresh := w.in(filepath.Join(w.home, "fresh"))
	if err := w.git("clone", "-q", ".", fresh.dir)(); err != nil {
		return err
	}
	inspect := alone("`inspect`", w.agentbox("inspect"))
	if w.twin.compose != nil {
		inspect.theirs = []way{{name: "`docker compose config`", run: w.compose("config")}}
	}
	plain := filepath.Join(w.home, "worktree")
	addOurs, addPlain := w.agentbox("run", "--worktree", "side", "--", "true"), w.git("worktree", "add", "-q", "--detach", plain)
	removeOurs, removePlain := w.agentbox("worktree", "remove", "side"), w.git("worktree", "remove", plain)
	return steps(
		w.race(
			alone("`init`", fresh.agentbox("init", "--yes", "--preset="+w.presets)).after(fresh.bash("rm -rf .agentbox")),
			inspect,
			job{
				ours:   []way{{name: "`stop`", run: w.agentbox("stop"), prepare: steps(w.agentbox("run", "--detach", "--", "sleep", "1d"), w.pause(calm))}},
				theirs: []way{{name: "`docker rm --force`", run: w.removeTwin(), prepare: steps(w.startTwin(), w.pause(calm))}},
				settle: w.settle,
			},
			job{
				ours:   []way{{name: "`worktree remove`", run: removeOurs, prepare: steps(addOurs, w.settle)}},
				theirs: []way{{name: "`git worktree remove`", run: removePlain, prepare: addPlain}},
				rounds: slowRounds,
			},
		),
		addOurs, addPlain,
		w.race(job{
			ours:   []way{{name: "`run --worktree`, new worktree", run: addOurs, prepare: removeOurs}},
			theirs: []way{{name: "`git worktree add`, `docker run --rm`", run: steps(addPlain, w.runTwin(nil, "true")), prepare: removePlain}},
			settle: w.settle, rounds: slowRounds,
		}, versus("`worktree list`", w.agentbox("worktree", "list"), "`git status` in it", w.in(plain).git("status", "--porcelain"))),
		removeOurs, removePlain,
	)()
}

const editScript = `for ((i = 0; i < $1; i++)); do echo "// $RANDOM" >>src/part$((i / 10))/unit$i/file$((i * 10)).js; done`

// measureHistory works on the edits of a sandbox that still runs.
func measureHistory(w *workspace) error {
	edit := steps(w.bash(editScript, w.scaled(editedFiles)), w.pause(calm/2))
	err := w.withSandbox(func(sandbox) error {
		return w.race(
			versus("`diff`", w.agentbox("diff"), "`git diff`", w.git("diff")).after(edit),
			versus("`checkpoint create`", w.agentbox("checkpoint", "create"), "`git stash create`", w.git("stash", "create")).after(edit),
		)()
	})
	if err != nil {
		return err
	}
	reset := w.git("reset", "-q", "--hard")
	undo := job{
		ours:   []way{{name: "`undo`", run: w.agentbox("undo", "--yes"), prepare: steps(w.agentbox("run", "--", "true"), w.settle, edit)}},
		theirs: []way{{name: "`git stash --include-untracked`", run: w.git("stash", "--include-untracked"), prepare: edit}},
		settle: reset,
	}
	return w.race(undo)()
}
