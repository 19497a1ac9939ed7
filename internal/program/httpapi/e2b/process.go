package e2b

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// start keeps the process when its client leaves. As in envd, the call's timeout is also the process's.
func start(c call, in e2bwire.StartRequest) (source, error) {
	env, envErr := exchange.Variables(in.Process.Envs)
	timeout, err := c.timeout()
	if err = cmp.Or(exchange.Required("cmd", in.Process.Cmd), envErr, err); err != nil {
		return source{}, err
	}
	request := wire.Exec{
		Argv: in.Process.Argv(), Env: env, Dir: []byte(in.Process.Cwd), User: c.user(),
		NoInput: in.Stdin != nil && !*in.Stdin, Keep: true, Timeout: timeout, Tag: in.Tag,
	}
	if in.PTY != nil {
		request.Terminal = exchange.Terminal(in.PTY.Window())
	}
	process, err := c.box.Start(c.Context(), request)
	if errors.Is(err, fs.ErrNotExist) { // the SDKs take not_found for a missing sandbox or process
		err = provider.WithCode(provider.CodeConfig, err)
	}
	return processEvents(c, process, in.PTY != nil, timeout), err
}

// find returns a process that was started through the sandbox's API and still runs.
func find(c call, s e2bwire.Selector) (wire.ProcessInfo, error) {
	all, err := c.box.Processes(c.Context())
	i := slices.IndexFunc(all, func(p wire.ProcessInfo) bool {
		return p.Exit == nil && (p.PID == s.PID || p.Tag != "" && p.Tag == s.Tag)
	})
	if i < 0 {
		return wire.ProcessInfo{}, cmp.Or(err, wire.ErrNoProcess)
	}
	return all[i], nil
}

func act(c call, in e2bwire.ProcessRequest, on func(pid int) error) (e2bwire.Empty, error) {
	process, err := find(c, in.Process)
	if err == nil {
		err = on(process.PID)
	}
	return e2bwire.Empty{}, err
}

func follow(c call, in e2bwire.ProcessRequest) (source, error) {
	found, err := find(c, in.Process)
	if err != nil {
		return source{}, err
	}
	process, err := c.box.Follow(c.Context(), wire.Follow{PID: found.PID})
	return processEvents(c, process, found.Terminal, 0), err
}

// processEvents is the stream of a process. timeout is 0 if this call has not set it.
func processEvents(c call, process provider.Process, onTerminal bool, timeout time.Duration) source {
	ping := e2bwire.ProcessMessage{Event: e2bwire.ProcessEvent{Keepalive: &e2bwire.Empty{}}}
	return source{ping: ping, run: func(send sender) error {
		defer process.HangUp()
		tell := func(event e2bwire.ProcessEvent) error { return send(e2bwire.ProcessMessage{Event: event}) }
		if err := tell(e2bwire.ProcessEvent{Start: &e2bwire.Selector{PID: process.PID()}}); err != nil {
			return err
		}
		stdout := exchange.Writer(func(data []byte) error { return tell(e2bwire.ProcessEvent{Data: &e2bwire.Data{Stdout: data}}) })
		stderr := exchange.Writer(func(data []byte) error { return tell(e2bwire.ProcessEvent{Data: &e2bwire.Data{Stderr: data}}) })
		if onTerminal {
			stdout = func(data []byte) error { return tell(e2bwire.ProcessEvent{Data: &e2bwire.Data{PTY: data}}) }
			stderr = stdout
		}
		exit, err := exchange.Wait(c.Context(), process, provider.Output{Stdout: stdout, Stderr: stderr})
		if err != nil {
			return err
		}
		if exit.TimedOut && timeout > 0 {
			return operate.TimedOut(timeout)
		}
		end := e2bwire.End{ExitCode: exit.Status, Exited: true, Status: fmt.Sprint("exit status ", exit.Status)}
		if exit.Status != 0 {
			end.Error = end.Status
		}
		return tell(e2bwire.ProcessEvent{End: &end})
	}}
}

func listProcesses(c call, _ e2bwire.Empty) (e2bwire.ProcessList, error) {
	all, err := c.box.Processes(c.Context())
	running := []e2bwire.Process{}
	for _, p := range all {
		if p.Exit != nil {
			continue
		}
		config := e2bwire.Command{Cwd: p.Dir}
		if len(p.Argv) > 0 {
			config.Cmd, config.Args = p.Argv[0], p.Argv[1:]
		}
		running = append(running, e2bwire.Process{Selector: e2bwire.Selector{PID: p.PID, Tag: p.Tag}, Config: config})
	}
	return e2bwire.ProcessList{Processes: running}, err
}

func sendInput(c call, in e2bwire.ProcessRequest) (e2bwire.Empty, error) {
	return act(c, in, func(pid int) error {
		return c.box.Input(c.Context(), wire.Input{PID: pid, KeepOpen: true}, bytes.NewReader(append(in.Input.Stdin, in.Input.PTY...)))
	})
}

func closeStdin(c call, in e2bwire.ProcessRequest) (e2bwire.Empty, error) {
	return act(c, in, func(pid int) error { return c.box.Input(c.Context(), wire.Input{PID: pid}, bytes.NewReader(nil)) })
}

func sendSignal(c call, in e2bwire.ProcessRequest) (e2bwire.Empty, error) {
	sig, err := operate.ParseSignal(strings.TrimPrefix(fmt.Sprint(in.Signal), "SIGNAL_"))
	if err != nil {
		return e2bwire.Empty{}, err
	}
	return act(c, in, func(pid int) error { return c.box.Signal(c.Context(), pid, sig) })
}

func resize(c call, in e2bwire.ProcessRequest) (e2bwire.Empty, error) {
	return act(c, in, func(pid int) error {
		if in.PTY == nil {
			return nil
		}
		return c.box.Resize(c.Context(), pid, in.PTY.Window())
	})
}
