package envd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// A command starts through one of these scripts, so that a missing program gives a shell's status on every server.
const (
	plainly      = `exec "$@"`
	withoutStdin = `exec "$@" </dev/null`
	// withRelay stands in for CloseStdin: it takes input as escaped lines, up to an empty one. It needs bash.
	withRelay = `exec "$@" < <(exec 2>/dev/null; while IFS= read -r line && [ -n "$line" ]; do printf %b "$line"; done)`
	// scriptName is their $0.
	scriptName = "agentbox"

	loginShell = `[ -x /bin/bash ] && exec /bin/bash -l; exec /bin/sh -l`
)

// envdDelay puts envd's own timeout after this client's, since envd kills a process but not what that started.
const envdDelay = 5 * time.Second

// Start implements provider.Processes. envd has either pipes or one terminal for all three standard files.
func (c *Client) Start(ctx context.Context, request wire.Exec) (provider.Process, error) {
	message, inlet, err := c.startRequest(request)
	if err != nil {
		return nil, err
	}
	timeout := request.Timeout
	if timeout > 0 && !request.Keep {
		timeout += envdDelay
	}
	p, err := c.attach(ctx, "Start", request.User, timeout, message)
	if err != nil {
		return nil, err
	}
	p.started, p.kept, p.timeout = true, request.Keep, request.Timeout
	c.inlets.Store(p.pid, inlet)
	return p, nil
}

func (c *Client) startRequest(request wire.Exec) (e2bwire.StartRequest, inlet, error) {
	if err := checkText(slices.Concat(request.Argv, request.Env, []string{string(request.Dir)})...); err != nil {
		return e2bwire.StartRequest{}, 0, err
	}
	message := e2bwire.StartRequest{Tag: request.Tag, Process: e2bwire.Command{Cmd: "/bin/sh", Cwd: string(request.Dir), Envs: map[string]string{}}}
	for _, entry := range request.Env {
		name, value, _ := strings.Cut(entry, "=")
		message.Process.Envs[name] = value
	}
	script, inlet := plainly, pipe
	switch terminal := request.Terminal; {
	case terminal != nil && terminal.Stdin && terminal.Stdout:
		message.PTY, inlet = e2bwire.PTYOf(terminal.Size), keyboard
		message.Process.Envs["TERM"] = cmp.Or(message.Process.Envs["TERM"], "xterm-256color")
	case request.NoInput && c.olderThan(sinceNoStdin):
		script = withoutStdin
	case request.NoInput:
		message.Stdin = new(bool)
	case !request.Keep && c.olderThan(sinceCloseStdin):
		message.Process.Cmd, script, inlet = "/bin/bash", withRelay, relay
	}
	argv := request.Argv
	if len(argv) == 0 {
		argv = []string{"/bin/sh", "-c", loginShell}
	}
	message.Process.Args = append([]string{"-c", script, scriptName}, argv...)
	return message, inlet, nil
}

// checkText refuses what JSON would silently change.
func checkText(words ...string) error {
	if slices.ContainsFunc(words, func(word string) bool { return !utf8.ValidString(word) }) {
		return provider.Invalid("this provider takes only UTF-8 in commands, variables and paths", "pass other bytes on stdin or in a file")
	}
	return nil
}

// Follow implements provider.Processes. envd keeps no earlier output, and forgets a process at its end.
func (c *Client) Follow(ctx context.Context, request wire.Follow) (provider.Process, error) {
	p, err := c.attach(ctx, "Connect", "", 0, about(request.PID))
	if err != nil {
		return nil, err
	}
	return p, nil
}

// attach returns once envd has named the process. From then on, ctx does not matter.
func (c *Client) attach(ctx context.Context, method, user string, timeout time.Duration, message any) (*process, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	events, err := c.open(lasting, e2bwire.ProcessService+method, user, timeout, message)
	if err != nil {
		return nil, err
	}
	var first e2bwire.ProcessMessage
	if err = events.next(&first); err == nil && (first.Event.Start == nil || first.Event.Start.PID <= 0) {
		err = c.unreachable(ctx, errors.New("it did not name the process"))
	}
	if err != nil {
		_ = events.Close()
		return nil, err
	}
	return &process{events: events, pid: first.Event.Start.PID, began: time.Now()}, nil
}

// Processes implements provider.Processes.
func (c *Client) Processes(ctx context.Context) ([]wire.ProcessInfo, error) {
	var list e2bwire.ProcessList
	if err := c.call(ctx, e2bwire.ProcessService+"List", "", e2bwire.Empty{}, &list); err != nil {
		return nil, err
	}
	all := make([]wire.ProcessInfo, len(list.Processes))
	for i, p := range list.Processes {
		argv := p.Config.Argv()
		if len(argv) > 4 && argv[3] == scriptName && strings.HasPrefix(argv[2], plainly) {
			argv = argv[4:]
		}
		all[i] = wire.ProcessInfo{PID: p.PID, Argv: argv, Dir: p.Config.Cwd, Tag: p.Tag, Kept: true}
	}
	slices.SortFunc(all, func(a, b wire.ProcessInfo) int { return cmp.Compare(a.PID, b.PID) })
	return all, nil
}

// Usage implements provider.Processes. The figures are the REST API's, not envd's.
func (c *Client) Usage(context.Context) (wire.Usage, error) {
	return wire.Usage{}, provider.Unsupported("measuring a sandbox")
}
