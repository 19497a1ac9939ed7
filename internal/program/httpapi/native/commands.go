package native

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/lib/shellwords"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

type command struct {
	Cmd, Cwd, User string
	Args           []string
	Env            map[string]string
	Timeout        float64
	Shell          *bool
}

func (c command) argv() ([]string, error) {
	switch {
	case c.Args != nil:
		return append([]string{c.Cmd}, c.Args...), nil
	case c.Shell == nil:
		return operate.Command([]string{c.Cmd}), nil
	case *c.Shell:
		return operate.Shell(c.Cmd), nil
	}
	words, err := shellwords.Split(c.Cmd)
	if err != nil || len(words) == 0 {
		return nil, provider.Invalid("cmd is not a list of words", "close its quotes, or leave shell out")
	}
	return words, nil
}

func readCommand(c call) (wire.Exec, error) {
	in := command{Timeout: operate.DefaultExecTimeout.Seconds()}
	if err := exchange.Decode(c.Request, &in); err != nil {
		return wire.Exec{}, err
	}
	if err := exchange.Required("cmd", in.Cmd); err != nil {
		return wire.Exec{}, err
	}
	argv, argvErr := in.argv()
	env, envErr := exchange.Variables(in.Env)
	timeout, err := operate.Seconds(in.Timeout)
	return wire.Exec{Argv: argv, Env: env, Dir: []byte(in.Cwd), User: in.User, Timeout: timeout}, cmp.Or(argvErr, envErr, err)
}

// notStarted gives a program that is missing, or cannot run, the result that a shell would.
func notStarted(err error) (result operate.Result, found bool) {
	if remote := new(wire.RemoteError); errors.As(err, &remote) && remote.Status != 0 {
		return operate.Result{Stderr: []byte(remote.Message + "\n"), Exit: wire.Exit{Status: remote.Status}}, true
	}
	return result, false
}

func runCommand(c call) (any, error) {
	request, err := readCommand(c)
	if err != nil {
		return nil, err
	}
	result, err := operate.Run(c.Context(), c.box, request, nil)
	if failed, found := notStarted(err); found {
		result, err = failed, nil
	} else if result.Exit.TimedOut {
		err = operate.TimedOut(request.Timeout)
	}
	return object{
		"stdout": string(result.Stdout), "stderr": string(result.Stderr), "exit_code": result.Exit.Status,
		"execution_time": result.Elapsed.Seconds(), "truncated": result.Cut,
	}, err
}

func streamCommand(c call) (any, error) {
	request, err := readCommand(c)
	if err != nil {
		return nil, err
	}
	process, err := c.box.Start(c.Context(), request)
	if failed, found := notStarted(err); found {
		out := newEvents(c.w)
		return out.end(cmp.Or(out.send(object{"type": "stderr", "data": string(failed.Stderr)}), out.send(object{"type": "exit", "exit_code": failed.Exit.Status})))
	} else if err != nil {
		return nil, err
	}
	c.w.Header().Set("X-Process-Id", strconv.Itoa(process.PID()))
	out := newEvents(c.w)
	output := func(kind string) *text {
		return &text{send: func(data string) error { return out.send(object{"type": kind, "data": data, "pid": process.PID()}) }}
	}
	stdout, stderr := output("stdout"), output("stderr")
	exit, err := exchange.Wait(c.Context(), process, provider.Output{Stdout: stdout, Stderr: stderr})
	if err = cmp.Or(err, stdout.flush(), stderr.flush()); err != nil {
		return out.end(err)
	}
	if exit.TimedOut {
		return out.end(operate.TimedOut(request.Timeout))
	}
	return out.end(out.send(object{"type": "exit", "exit_code": exit.Status, "pid": process.PID()}))
}

func listProcesses(c call) (any, error) {
	all, err := c.box.Processes(c.Context())
	running := []object{}
	for _, process := range all {
		if process.Exit == nil {
			running = append(running, object{"pid": process.PID, "command": strings.Join(process.Argv, " "), "status": "running"})
		}
	}
	return object{"processes": running}, err
}

func onProcess(act func(c call, pid int) error) route {
	return func(c call) (any, error) {
		pid, err := exchange.Number("the pid", c.PathValue("pid"), 0, 1, math.MaxInt32)
		if err != nil {
			return nil, err
		}
		return ok(act(c, pid))
	}
}

func signalProcess(c call, pid int) error {
	var in struct{ Signal any }
	if err := exchange.Decode(c.Request, &in); err != nil {
		return err
	}
	if in.Signal == nil {
		in.Signal = "TERM"
	}
	sig, err := operate.ParseSignal(fmt.Sprint(in.Signal))
	if err != nil {
		return err
	}
	return operate.Signal(c.Context(), c.box, pid, sig)
}

func killProcess(c call, pid int) error {
	return operate.Signal(c.Context(), c.box, pid, syscall.SIGKILL)
}

func feedProcess(c call, pid int) error {
	var in struct {
		Data  string
		Close bool
	}
	if err := exchange.Decode(c.Request, &in); err != nil {
		return err
	}
	return c.box.Input(c.Context(), wire.Input{PID: pid, KeepOpen: !in.Close}, strings.NewReader(in.Data))
}
