package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// fronts are the three ways to a program's sandbox: the CLI, and open connections to the HTTP API and the MCP server.
type fronts struct {
	*workspace
	http api
	mcp  *mcp.ClientSession
	// id is a sandbox, container its name for Docker, and image its image.
	id, container, image string
}

// withFronts starts both servers and a sandbox, and afterwards ends them and every other sandbox.
func (w *workspace) withFronts(use func(fronts) error) (err error) {
	ending := *w
	ending.ctx = context.WithoutCancel(w.ctx) // they would outlive a Ctrl-C
	defer func() { err = errors.Join(err, ending.killSandboxes(), ending.agentbox("engine", "stop")()) }()
	f := fronts{workspace: w}
	if f.http, err = w.startAPI(); err != nil {
		return err
	}
	server := &mcp.CommandTransport{Command: w.command(w.binaryCopy(), "mcp", "start")}
	if f.mcp, err = mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(w.ctx, server, nil); err != nil {
		return err
	}
	defer f.mcp.Close()
	if f.id, err = w.createSandbox(); err != nil {
		return err
	}
	f.container = containerOf(f.id)
	if f.image, err = w.output("docker", "inspect", "--format", "{{.Config.Image}}", f.container); err != nil {
		return err
	}
	return use(f)
}

func containerOf(id string) string { return "agentbox-" + id }

func (w *workspace) createSandbox() (string, error) {
	return w.output(w.binaryCopy(), "sandbox", "create", "--timeout", "1800")
}

func (w *workspace) killSandboxes() error {
	return steps(w.agentbox("sandbox", "kill", "--all"), w.pause(calm))()
}

func (w *workspace) startAPI() (api, error) {
	if err := w.agentbox("engine", "env")(); err != nil {
		return api{}, err
	}
	var record struct {
		Host, Token string
		Port        int
	}
	data, err := os.ReadFile(filepath.Join(w.home, ".agentbox", "engine.json"))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	return newAPI("tcp", net.JoinHostPort(record.Host, strconv.Itoa(record.Port)), record.Token), err
}

func (f fronts) cli(args ...string) step { return f.agentbox(append([]string{"sandbox"}, args...)...) }

// route is the path of one of the sandbox's routes.
func (f fronts) route(below string) string { return "/v1/sandboxes/" + f.id + below }

func (f fronts) runTrueOverHTTP() error {
	var result struct {
		Status int `json:"exit_code"`
	}
	err := f.http.call("POST", f.route("/commands/run"), object{"cmd": "true"}, &result)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("true exited with %d", result.Status)
	}
	return err
}

// tool calls one of the MCP server's.
func (f fronts) tool(name string, arguments object) step {
	return func() error {
		result, err := f.mcp.CallTool(f.ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
		if err == nil && result.IsError {
			said, _ := json.Marshal(result.Content)
			err = fmt.Errorf("%s", said)
		}
		return err
	}
}
