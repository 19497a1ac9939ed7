package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
)

func init() { measurements["http"] = measureHTTP }

// bearer sends each request to agentbox's engine, with its token.
type bearer struct {
	http.RoundTripper
	token string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Host = "localhost"
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.RoundTripper.RoundTrip(request)
}

// startAPI returns the same bare client as Docker's API gets.
func (w *workspace) startAPI() (engine, error) {
	if _, err := w.output(w.agentbox(), "engine", "env"); err != nil {
		return engine{}, err
	}
	var record struct {
		Host, Token string
		Port        int
	}
	data, err := os.ReadFile(w.home + "/.agentbox/engine.json")
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(record.Host, fmt.Sprint(record.Port)))
	}
	return engine{&http.Client{Transport: bearer{&http.Transport{DialContext: dial}, record.Token}}}, err
}

func runTrue(api engine, id string) error {
	var result struct {
		Status int `json:"exit_code"`
	}
	err := api.call("POST", "/v1/sandboxes/"+id+"/commands/run", map[string]string{"cmd": "true"}, &result)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("true exited with %d", result.Status)
	}
	return err
}

// execTrue returns when the output has ended. It spares Docker the third call, for the exit status.
func execTrue(docker engine, container string) error {
	var exec struct{ ID string }
	if err := docker.call("POST", "/containers/"+container+"/exec", map[string]any{"Cmd": []string{"true"}, "AttachStdout": true, "AttachStderr": true}, &exec); err != nil {
		return err
	}
	return docker.call("POST", "/exec/"+exec.ID+"/start", struct{}{}, nil)
}

func measureHTTP(w *workspace) (rows []row, err error) {
	defer func() {
		_, stopErr := w.output(w.agentbox(), "engine", "stop")
		err = errors.Join(err, stopErr)
	}()
	api, err := w.startAPI()
	if err != nil {
		return nil, err
	}
	create := &contender{run: func() error {
		var made struct {
			ID string `json:"sandbox_id"`
		}
		if err := api.call("POST", "/v1/sandboxes", nil, &made); err != nil {
			return err
		}
		return runTrue(api, made.ID)
	}}
	err = w.withProgramSandbox(func(id, image string) error {
		command := &contender{run: func() error { return runTrue(api, id) }}
		exec := &contender{run: func() error { return execTrue(w.engine, "agentbox-"+id) }}
		run := w.contender("docker", "run", "--rm", image, "true")
		if err := w.race(func() error { return w.pause(calm) }, command, exec); err != nil {
			return err
		}
		if err := w.race(w.killSandboxes, create, run); err != nil {
			return err
		}
		rows = []row{
			compare("A command through the HTTP API, against an exec through Docker's API", command.timings, exec.timings, 0.15),
			compare("Create to first result through the HTTP API, against `docker run --rm`", create.timings, run.timings, 0.5),
		}
		return nil
	})
	return rows, err
}
