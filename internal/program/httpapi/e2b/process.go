package e2b

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/httpapi/exchange"
	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

type pty struct{ Size wire.Size }

type startRequest struct {
	Process struct {
		Cmd, Cwd string
		Args     []string
		Envs     map[string]string
	}
	PTY   *pty
	Tag   string
	Stdin *bool
}

// start keeps the process when its client leaves. As in envd, the call's timeout is also the process's.
func start(c call, in startRequest) (source, error) {
	env, envErr := exchange.Variables(in.Process.Envs)
	timeout, err := c.timeout()
	if err = cmp.Or(exchange.Required("cmd", in.Process.Cmd), envErr, err); err != nil {
		return source{}, err
	}
	request := wire.Exec{
		Argv: append([]string{in.Process.Cmd}, in.Process.Args...), Env: env, Dir: []byte(in.Process.Cwd), User: c.user(),
		NoInput: in.Stdin != nil && !*in.Stdin, Keep: true, Timeout: timeout, Tag: in.Tag,
	}
	if in.PTY != nil {
		request.Terminal = exchange.Terminal(in.PTY.Size)
	}
	process, err := c.box.Start(c.Context(), request)
	if errors.Is(err, fs.ErrNotExist) { // the SDKs take not_found for a missing sandbox or process
		err = provider.WithCode(provider.CodeConfig, err)
	}
	return processEvents(c, process, in.PTY != nil, timeout), err
}

// selection names a process by one of its fields.
type selection struct {
	Process struct {
		PID int
		Tag string
	}
}

// find returns a process that was started through the sandbox's API and still runs.
func (s selection) find(c call) (wire.ProcessInfo, error) {
	all, err := c.box.Processes(c.Context())
	i := slices.IndexFunc(all, func(p wire.ProcessInfo) bool {
		return p.Exit == nil && (p.PID == s.Process.PID || p.Tag != "" && p.Tag == s.Process.Tag)
	})
	if i < 0 {
		return wire.ProcessInfo{}, cmp.Or(err, wire.ErrNoProcess)
	}
	return all[i], nil
}

func (s selection) act(c call, act func(pid int) error) (object, error) {
	process, err := s.find(c)
	if err != nil {
		return nil, err
	}
	return object{}, act(process.PID)
}

func follow(c call, in selection) (source, error) {
	found, err := in.find(c)
	if err != nil {
		return source{}, err
	}
	process, err := c.box.Follow(c.Context(), wire.Follow{PID: found.PID})
	return processEvents(c, process, found.Terminal, 0), err
}

func processEvent(kind string, fields object) object { return object{"event": object{kind: fields}} }

// processEvents is the stream of a process. timeout is 0 if this call has not set it.
func processEvents(c call, process provider.Process, onTerminal bool, timeout time.Duration) source {
	return source{ping: processEvent("keepalive", object{}), run: func(send sender) error {
		defer process.HangUp()
		if err := send(processEvent("start", object{"pid": process.PID()})); err != nil {
			return err
		}
		output := func(name string) io.Writer {
			if onTerminal {
				name = "pty"
			}
			return exchange.Writer(func(data []byte) error { return send(processEvent("data", object{name: data})) })
		}
		exit, err := exchange.Wait(c.Context(), process, provider.Output{Stdout: output("stdout"), Stderr: output("stderr")})
		if err != nil {
			return err
		}
		if exit.TimedOut && timeout > 0 {
			return operate.TimedOut(timeout)
		}
		end := object{"exitCode": exit.Status, "exited": true, "status": fmt.Sprint("exit status ", exit.Status)}
		if exit.Status != 0 {
			end["error"] = end["status"]
		}
		return send(processEvent("end", end))
	}}
}

func listProcesses(c call, _ struct{}) (object, error) {
	all, err := c.box.Processes(c.Context())
	running := []object{}
	for _, p := range all {
		if p.Exit != nil {
			continue
		}
		config := object{"cwd": p.Dir}
		if len(p.Argv) > 0 {
			config["cmd"], config["args"] = p.Argv[0], []string(p.Argv[1:])
		}
		process := object{"pid": p.PID, "config": config}
		if p.Tag != "" {
			process["tag"] = p.Tag
		}
		running = append(running, process)
	}
	return object{"processes": running}, err
}

type inputRequest struct {
	selection
	Input struct{ Stdin, PTY []byte }
}

func sendInput(c call, in inputRequest) (object, error) {
	return in.act(c, func(pid int) error {
		return c.box.Input(c.Context(), wire.Input{PID: pid, KeepOpen: true}, bytes.NewReader(append(in.Input.Stdin, in.Input.PTY...)))
	})
}

func closeStdin(c call, in selection) (object, error) {
	return in.act(c, func(pid int) error { return c.box.Input(c.Context(), wire.Input{PID: pid}, bytes.NewReader(nil)) })
}

type signalRequest struct {
	selection
	// Signal is an enum, so a name or a number.
	Signal any
}

func sendSignal(c call, in signalRequest) (object, error) {
	sig, err := operate.ParseSignal(strings.TrimPrefix(fmt.Sprint(in.Signal), "SIGNAL_"))
	if err != nil {
		return nil, err
	}
	return in.act(c, func(pid int) error { return c.box.Signal(c.Context(), pid, sig) })
}

type resizeRequest struct {
	selection
	PTY *pty
}

func resize(c call, in resizeRequest) (object, error) {
	return in.act(c, func(pid int) error {
		if in.PTY == nil {
			return nil
		}
		return c.box.Resize(c.Context(), pid, in.PTY.Size)
	})
}
