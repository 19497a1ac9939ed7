package epp

import (
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/operate"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	// firstMadePID is above any real pid. The numbers from there on stand for ids that are not numbers.
	firstMadePID = 1 << 30
	// signalTime is how long Ctrl-C waits for a plugin.
	signalTime = 3 * time.Second
)

// pidOf is the same in every run, so that a printed pid can be signalled later.
func pidOf(id text) int {
	if pid, err := strconv.Atoi(string(id)); err == nil && pid > 0 && pid < firstMadePID {
		return pid
	}
	return firstMadePID + int(crc32.ChecksumIEEE([]byte(id))%firstMadePID)
}

// asPID is the pid parameter that names a process.
func (id text) asPID() any {
	if pid := pidOf(id); strconv.Itoa(pid) == string(id) {
		return pid
	}
	return id
}

// track forgets the pid for a nil command.
func (s *sandbox) track(pid int, c *command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.commands[pid] = c; c == nil {
		delete(s.commands, pid)
	}
}

func (s *sandbox) command(pid int) *command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commands[pid]
}

type listedProcess struct{ PID, Command, Status text }

func (s *sandbox) listProcesses(ctx context.Context) ([]listedProcess, error) {
	var reply struct{ Processes []listedProcess }
	err := s.call(ctx, provider.FeatureProcesses, "process.list", params{}, &reply)
	return reply.Processes, err
}

func (s *sandbox) Processes(ctx context.Context) ([]wire.ProcessInfo, error) {
	listed, err := s.listProcesses(ctx)
	infos := []wire.ProcessInfo{}
	for _, p := range listed {
		if p.Status != "exited" && p.Status != "zombie" {
			infos = append(infos, wire.ProcessInfo{PID: pidOf(p.PID), Argv: []string{string(p.Command)}})
		}
	}
	return infos, err
}

// processCall makes a call about any process of the sandbox.
func (s *sandbox) processCall(ctx context.Context, pid int, method string, in params) error {
	in["pid"] = pid
	if c := s.command(pid); c != nil && c.remote.Load() != nil {
		return c.remoteCall(ctx, method, in)
	}
	if pid >= firstMadePID {
		listed, err := s.listProcesses(ctx)
		if err != nil {
			return err
		}
		found := slices.IndexFunc(listed, func(p listedProcess) bool { return pidOf(p.PID) == pid })
		if found < 0 {
			return wire.ErrNoProcess
		}
		in["pid"] = listed[found].PID
	}
	return aboutProcess(s.call(ctx, provider.FeatureProcesses, method, in, nil))
}

// remoteCall goes to the process of the plugin that started the command, even if that has been retired.
func (c *command) remoteCall(ctx context.Context, method string, in params) error {
	if !c.box.client.has(provider.FeatureProcesses) {
		return provider.Unsupported(provider.FeatureProcesses)
	}
	r := c.remote.Load()
	in["pid"] = r.stream.id.asPID()
	return aboutProcess(r.conn.call(ctx, request{method: method, params: c.box.with(in)}, nil))
}

func aboutProcess(err error) error {
	if provider.Is(err, provider.CodeMissing) {
		return wire.ErrNoProcess
	}
	return err
}

func (s *sandbox) Signal(ctx context.Context, pid int, sig syscall.Signal) error {
	if c := s.command(pid); c != nil && (!c.request.Keep || c.isTerminal) {
		return c.signal(sig)
	}
	method, in := signalCall(sig)
	return s.processCall(ctx, pid, method, in)
}

func signalCall(sig syscall.Signal) (method string, in params) {
	if sig == syscall.SIGKILL {
		return "process.kill", params{}
	}
	return "process.signal", params{"signal": operate.LinuxNumber(sig)}
}

// signal gives the command up if a signal that should end it cannot be delivered, so that Ctrl-C always works.
func (c *command) signal(sig syscall.Signal) error {
	err := error(provider.Unsupported("sending a signal to this command"))
	if c.remote.Load() != nil {
		err = c.signalRemote(sig)
	}
	if err != nil && slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGKILL}, sig) {
		c.interrupt(signalled(sig))
		return nil
	}
	return err
}

func (c *command) signalRemote(sig syscall.Signal) error {
	ctx, cancel := context.WithTimeout(context.Background(), signalTime)
	defer cancel()
	if !c.isTerminal {
		method, in := signalCall(sig)
		return c.remoteCall(ctx, method, in)
	}
	return provider.Unsupported("sending a signal to a terminal")
}

// stop ends the process for good.
func (c *command) stop() error {
	if !c.isTerminal {
		if err := c.signalRemote(syscall.SIGKILL); !errors.Is(err, wire.ErrNoProcess) {
			return err
		}
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), signalTime)
	defer cancel()
	return c.terminalCall(ctx, "pty.close", params{})
}
