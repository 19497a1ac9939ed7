package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// api makes bare calls to Docker's API or to agentbox's, with no client library between.
type api struct {
	client *http.Client
	token  string
}

func newAPI(network, address, token string) api {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return api{&http.Client{Transport: &http.Transport{DialContext: dial}}, token}
}

func dockerAPI(host string) (api, error) {
	socket, local := strings.CutPrefix(host, "unix://")
	if !local {
		return api{}, fmt.Errorf("the engine at %q has no local socket; measure on its own machine", host)
	}
	return newAPI("unix", socket, ""), nil
}

// stream sends body, and copies the reply to out.
func (a api) stream(method, path string, body io.Reader, out io.Writer) error {
	request, err := http.NewRequest(method, "http://localhost"+path, body)
	if err != nil {
		return err
	}
	if file, isFile := body.(*os.File); isFile { // as `curl -T` does
		info, err := file.Stat()
		if err != nil {
			return err
		}
		request.ContentLength = info.Size()
	}
	request.Header.Set("Content-Type", "application/json")
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s", method, path, bytes.TrimSpace(reason))
	}
	_, err = io.Copy(out, response.Body)
	return err
}

// call exchanges JSON. in and out may be nil.
func (a api) call(method, path string, in, out any) error {
	var body, answer bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	if err := a.stream(method, path, &body, &answer); err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer.Bytes(), out)
}

func (a api) do(method, path string, in any) step {
	return func() error { return a.call(method, path, in, nil) }
}

// exec returns when the output has ended. It spares Docker the third call, for the exit status.
func (a api) exec(container string, argv ...string) step {
	return func() error {
		var exec struct{ ID string }
		if err := a.call("POST", "/containers/"+container+"/exec", object{"Cmd": argv, "AttachStdout": true, "AttachStderr": true}, &exec); err != nil {
			return err
		}
		return a.call("POST", "/exec/"+exec.ID+"/start", object{}, nil)
	}
}

// pathLabel holds a project's folder, on what agentbox makes and on the baselines' containers.
const pathLabel = "agentbox.path"

// labelled is a container or a volume.
type labelled struct {
	ID, Name string
	Labels   map[string]string
}

var withPathLabel = "filters=" + url.QueryEscape(`{"label":["`+pathLabel+`"]}`)

func below(dir string, all []labelled) []labelled {
	return slices.DeleteFunc(all, func(l labelled) bool { return !strings.HasPrefix(l.Labels[pathLabel], dir+"/") })
}

// containersBelow lists those of the projects in a folder, in any state.
func (a api) containersBelow(dir string) (all []labelled, err error) {
	err = a.call("GET", "/containers/json?all=1&"+withPathLabel, nil, &all)
	return below(dir, all), err
}

// removeContainersBelow removes those that a failed scene left running.
func (a api) removeContainersBelow(dir string) error {
	containers, err := a.containersBelow(dir)
	for _, c := range containers {
		_ = a.call("DELETE", "/containers/"+c.ID+"?force=1", nil, nil) // it may be going by itself
	}
	return err
}

func (a api) removeVolumesBelow(dir string) error {
	var list struct{ Volumes []labelled }
	err := a.call("GET", "/volumes?"+withPathLabel, nil, &list)
	for _, volume := range below(dir, list.Volumes) {
		err = errors.Join(err, a.call("DELETE", "/volumes/"+volume.Name, nil, nil))
	}
	return err
}

// container is what the benchmark reads of a running one.
type container struct {
	ID     string
	Config struct{ Image string }
	State  struct{ Pid int }
	Mounts []struct {
		Type, Name, Source, Destination string
		RW                              bool
	}
}
