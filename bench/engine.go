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
	"strings"
)

// engine makes bare calls to Docker's API, with no client library between.
type engine struct{ client *http.Client }

func newEngine(host string) (engine, error) {
	socket, local := strings.CutPrefix(host, "unix://")
	if !local {
		return engine{}, fmt.Errorf("the engine at %q has no local socket; measure on its own machine", host)
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return engine{&http.Client{Transport: &http.Transport{DialContext: dial}}}, nil
}

func (e engine) call(method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, "http://docker"+path, &body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s %s: %s", method, path, bytes.TrimSpace(answer))
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}

// countContainers counts those with a label, in any state.
func (e engine) countContainers(label string) (int, error) {
	var containers []struct{}
	err := e.call("GET", "/containers/json?all=1&"+labelled(label), nil, &containers)
	return len(containers), err
}

func (e engine) removeVolumes(label string) error {
	var list struct{ Volumes []struct{ Name string } }
	err := e.call("GET", "/volumes?"+labelled(label), nil, &list)
	for _, volume := range list.Volumes {
		err = errors.Join(err, e.call("DELETE", "/volumes/"+volume.Name, nil, nil))
	}
	return err
}

func labelled(label string) string {
	return "filters=" + url.QueryEscape(fmt.Sprintf(`{"label":[%q]}`, label))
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
