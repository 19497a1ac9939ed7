package harness

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Limits that only a hang reaches, also on a busy machine.
const (
	patience        = time.Minute
	commandPatience = 4 * time.Minute
	buildPatience   = 15 * time.Minute
)

// Result is a command that has ended.
type Result struct {
	Stdout, Stderr string
	// Status is the exit status, or 128 plus the signal that killed the command.
	Status int

	t       testing.TB
	command string
}

// OK requires status 0, and returns stdout without surrounding space.
func (r Result) OK() string {
	r.t.Helper()
	require.Zero(r.t, r.Status, "%s", r)
	return strings.TrimSpace(r.Stdout)
}

// Fails requires a status other than 0 and each phrase on stderr, and returns stderr.
func (r Result) Fails(phrases ...string) string {
	r.t.Helper()
	require.NotZero(r.t, r.Status, "%s", r)
	for _, phrase := range phrases {
		require.Contains(r.t, r.Stderr, phrase, "%s", r)
	}
	return r.Stderr
}

func (r Result) String() string {
	return fmt.Sprintf("%s\nstatus: %d\nstdout: %.4000s\nstderr: %.4000s", r.command, r.Status, r.Stdout, r.Stderr)
}

// Agentbox runs agentbox to its end, with no terminal.
func (p *Project) Agentbox(args ...string) Result {
	p.t.Helper()
	return p.Host(Binary(p.t), args...)
}

// Run runs a command in the project's sandbox.
func (p *Project) Run(command ...string) Result {
	p.t.Helper()
	return p.Agentbox(append([]string{"run", "--"}, command...)...)
}

// Sh runs a script in the project's sandbox, with bash -e.
func (p *Project) Sh(script string) Result {
	p.t.Helper()
	return p.Run("bash", "-ec", script)
}

// Host runs a program on the host as the user, who has agentbox on PATH.
func (p *Project) Host(name string, args ...string) Result {
	p.t.Helper()
	return p.run(commandPatience, name, args...)
}

// HostSh runs a script on the host as the user, with bash -e.
func (p *Project) HostSh(script string) Result {
	p.t.Helper()
	return p.Host("bash", "-ec", script)
}

// Command prepares a host program that runs as the user, in a session of its own.
func (p *Project) Command(name string, args ...string) *exec.Cmd {
	// env looks the name up in the user's PATH, where exec.Command would use ours.
	cmd := exec.Command("/usr/bin/env", append([]string{name}, args...)...)
	cmd.Dir = p.cwd
	cmd.Env = append([]string{"PWD=" + p.cwd}, p.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: p.User.Credential()}
	// A daemon that keeps the command's output open would hang a user's pipeline too.
	cmd.WaitDelay = patience
	return cmd
}

func (p *Project) run(limit time.Duration, name string, args ...string) Result {
	p.t.Helper()
	cmd := p.Command(name, args...)
	if p.stdin != "" {
		cmd.Stdin = strings.NewReader(p.stdin)
	}
	process := p.start(cmd)
	return process.wait(limit)
}

// output collects what a running command prints.
type output struct {
	lock   sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.buffer.String()
}
