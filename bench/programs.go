package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
)

// measureCreate times a new sandbox up to its first result.
func measureCreate(w *workspace) error {
	return w.withFronts(func(f fronts) error {
		cli := func() (err error) {
			if f.id, err = w.createSandbox(); err != nil {
				return err
			}
			return f.cli("exec", f.id, "--", "true")()
		}
		http := func() error {
			var made struct {
				ID string `json:"sandbox_id"`
			}
			if err := f.http.call("POST", "/v1/sandboxes", nil, &made); err != nil {
				return err
			}
			f.id = made.ID
			return f.runTrueOverHTTP()
		}
		return w.race(job{
			ours: []way{
				{name: "`sandbox create` and `exec`", run: cli},
				{name: "HTTP: create and run", run: http},
				{name: "MCP: create and run", run: steps(f.tool("create_sandbox", nil), f.tool("run_command", object{"command": "true"}))},
			},
			theirs: []way{{name: "`docker run --rm`", run: w.docker("run", "--rm", f.image, "true"), limit: 0.5}},
			settle: w.killSandboxes,
		})()
	})
}

const fillScript = `mkdir /files && cd /files && touch $(seq $1)`

// measurePrograms times the work on a sandbox that runs.
func measurePrograms(w *workspace) error {
	return w.withFronts(func(f fronts) error {
		content := strings.Repeat("some text\n", w.scaled(smallFileSize)/10)
		if err := os.WriteFile(f.smallFile(), []byte(content), 0o644); err != nil {
			return err
		}
		for range w.scaled(sandboxes) - 1 {
			if _, err := w.createSandbox(); err != nil {
				return err
			}
		}
		fill := w.bash(`agentbox sandbox exec $1 -- sh -c "$2" sh $3`, f.id, fillScript, w.scaled(copiedFiles/10))
		return steps(fill, w.pause(afterStart/3), w.race(f.commandJobs()...), w.race(f.serverJobs(content)...), w.race(f.killJobs()...))()
	})
}

func (f fronts) smallFile() string { return filepath.Join(f.scratch, "small") }

// commandJobs sets the `sandbox` commands against the docker command.
func (f fronts) commandJobs() []job {
	exec := func(argv ...string) step { return f.docker(append([]string{"exec", f.container}, argv...)...) }
	copied := filepath.Join(f.home, "small")
	return []job{
		versus("`sandbox exec`", f.cli("exec", f.id, "--", "true"), "`docker exec`", exec("true")),
		versus("`sandbox list`", f.cli("list"), "`docker ps`", f.docker("ps", "--filter", "label=agentbox.sandbox")),
		versus("`sandbox info`", f.cli("info", f.id), "`docker inspect`", f.docker("inspect", f.container)),
		versus("`sandbox files list`", f.cli("files", "list", f.id, "/files"), "`docker exec ls -l`", exec("ls", "-l", "/files")),
		versus("`sandbox files search`", f.cli("files", "search", f.id, "/files", "--pattern", "*7"), "`docker exec find`", exec("find", "/files", "-name", "*7")),
		versus("`sandbox process list`", f.cli("process", "list", f.id), "`docker top`", f.docker("top", f.container)),
		versus("`sandbox upload`, small file", f.cli("upload", f.id, f.smallFile(), "/small"), "`docker cp`", f.docker("cp", f.smallFile(), f.container+":/small")),
		versus("`sandbox download`, small file", f.cli("download", f.id, "/small", copied), "`docker cp`", f.docker("cp", f.container+":/small", copied)),
		versus("`sandbox pause` and `resume`", steps(f.cli("pause", f.id), f.cli("resume", f.id)),
			"`docker pause`, `unpause`", steps(f.docker("pause", f.container), f.docker("unpause", f.container))),
		alone("`sandbox system metrics`", f.cli("system", "metrics", f.id)).times(slowRounds),
		alone("`sandbox url`", f.cli("url", f.id, "8000")),
	}
}

// serverJobs sets the HTTP API and the MCP server against Docker's API.
func (f fronts) serverJobs(content string) []job {
	both := func(what string, http step, tool string, arguments object, docker step) job {
		j := versus("HTTP: "+what, http, "Docker's API", docker)
		if tool != "" {
			arguments["sandbox_id"] = f.id
			j.ours = append(j.ours, way{name: "MCP: " + what, run: f.tool(tool, arguments)})
		}
		return j
	}
	put := func(to api, path string, body []byte) step {
		return func() error { return to.stream("PUT", path, bytes.NewReader(body), io.Discard) }
	}
	container, file := "/containers/"+f.container, f.route("/files/content?path=/small")
	archive := packTar(fstest.MapFS{"small": {Data: []byte(content), Mode: 0o644}})
	code := object{"code": "print(1)"}
	run := both("run a command", f.runTrueOverHTTP, "run_command", object{"command": "true"}, f.engine.exec(f.container, "true"))
	run.ours[0].limit = f.atUsual(0.15)
	return []job{
		run,
		both("run Python", f.http.do("POST", f.route("/code/run"), code), "run_code", object{"code": code["code"]}, f.engine.exec(f.container, "python3", "-c", "print(1)")),
		both("write a small file", put(f.http, file, []byte(content)), "write_file", object{"path": "/small", "content": content}, put(f.engine, container+"/archive?path=/", archive)),
		both("read a small file", f.http.do("GET", file, nil), "read_file", object{"path": "/small"}, f.engine.do("GET", container+"/archive?path=/small", nil)),
		both("list files", f.http.do("GET", f.route("/files/list?path=/files"), nil), "list_files", object{"path": "/files"}, f.engine.exec(f.container, "ls", "-l", "/files")),
		both("list sandboxes", f.http.do("GET", "/v1/sandboxes", nil), "", nil, f.engine.do("GET", "/containers/json", nil)),
	}
}

// killJobs gives each run a new sandbox to end.
func (f fronts) killJobs() []job {
	create := func() (err error) {
		f.id, err = f.createSandbox()
		return err
	}
	kill := func(name string, run func() step) way {
		return way{name: name, run: func() error { return run()() }, prepare: steps(create, f.pause(calm))}
	}
	return []job{{
		ours: []way{
			kill("`sandbox kill`", func() step { return f.cli("kill", f.id) }),
			kill("HTTP: kill", func() step { return f.http.do("DELETE", f.route(""), nil) }),
			kill("MCP: kill", func() step { return f.tool("kill_sandbox", object{"sandbox_id": f.id}) }),
		},
		theirs: []way{kill("`docker rm --force`", func() step { return f.docker("rm", "--force", containerOf(f.id)) })},
		rounds: slowRounds,
	}}
}
