package epp

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// keptStderr is how much of the end of a plugin's stderr is kept.
	keptStderr = 64 << 10
	// drainTime is how long the pipes of a plugin that has ended are read. A daemon that left its group may hold them open.
	drainTime = time.Second

	// guardScript ends the plugin's group when agentbox dies with no chance to: its stdin then ends.
	// So does the plugin's, and the pause lets it clean up. Unlike a parent-death signal, this reaches children and works on macOS.
	guardScript = `trap '' HUP INT TERM; read -r line; sleep 1; kill -s KILL 0`
)

// child is a plugin's process group.
type child struct {
	stdin, stdout *os.File
	// exited is closed when the group has been killed. state and stderr can then be read.
	exited chan struct{}
	state  *os.ProcessState
	stderr tail

	mu sync.Mutex
	// group is 0 once its number is free for another process to take.
	group int
}

// environment is all that a plugin sees of the user's variables.
func environment(passthrough []string, dataDir string) []string {
	allowed := append(strings.Fields("PATH HOME USERPROFILE TMPDIR TEMP TMP LANG SYSTEMROOT COMSPEC ComSpec"), passthrough...)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(allowed, name) && !strings.HasPrefix(name, "LC_")
	})
	// Python's caches would change the digest of the plugin's files.
	return append(env, "ABX_PROVIDER_DATA_DIR="+dataDir, "PYTHONDONTWRITEBYTECODE=1")
}

func startChild(argv []string, dir string, env []string) (*child, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// These pipes are not exec's, whose Wait would close them unread, or wait for every child that holds one.
	stdinEnd, stdin, stdinErr := os.Pipe()
	stdout, stdoutEnd, stdoutErr := os.Pipe()
	stderr, stderrEnd, stderrErr := os.Pipe()
	defer closeAll(stdinEnd, stdoutEnd, stderrEnd)
	plugin := exec.Command(argv[0], argv[1:]...)
	plugin.Dir, plugin.Env, plugin.SysProcAttr = dir, env, &syscall.SysProcAttr{Setpgid: true}
	plugin.Stdin, plugin.Stdout, plugin.Stderr = stdinEnd, stdoutEnd, stderrEnd
	err := errors.Join(stdinErr, stdoutErr, stderrErr)
	if err == nil {
		err = plugin.Start()
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	c := &child{stdin: stdin, stdout: stdout, exited: make(chan struct{}), group: plugin.Process.Pid}
	guard, err := startGuard(c.group)
	go c.reap(plugin, guard, stderr)
	if err != nil {
		c.kill()
		closeAll(stdin, stdout)
		return nil, errors.Join(err, errors.New(string(c.stderr.data)))
	}
	return c, nil
}

func startGuard(group int) (*exec.Cmd, error) {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Dir, guard.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	// The command holds the other end until its Wait.
	if _, err := guard.StdinPipe(); err != nil {
		return guard, err
	}
	return guard, guard.Start()
}

func (c *child) reap(plugin, guard *exec.Cmd, stderr *os.File) {
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&c.stderr, stderr) })
	_ = plugin.Wait() // its state says the same
	// Until the guard is waited for, it keeps the group's number taken.
	c.signal(syscall.SIGKILL)
	c.mu.Lock()
	c.group = 0
	c.mu.Unlock()
	_ = guard.Wait()
	for _, pipe := range []*os.File{c.stdout, stderr} {
		_ = pipe.SetReadDeadline(time.Now().Add(drainTime))
	}
	reading.Wait()
	closeAll(stderr)
	c.state = plugin.ProcessState
	close(c.exited)
}

func (c *child) signal(sig syscall.Signal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.group != 0 {
		_ = syscall.Kill(-c.group, sig) // fails only if none of it is left
	}
}

func (c *child) kill() {
	c.signal(syscall.SIGKILL)
	<-c.exited
}

func (c *child) exitsWithin(limit time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.data = append(t.data, data...)
	start := max(0, len(t.data)-keptStderr)
	// The rest of a cut escape sequence would pass for text, and hide that a part of a secret comes first.
	const longestSequence = 64
	near := max(0, start-longestSequence)
	if escape := bytes.LastIndexByte(t.data[near:start], '\x1b'); escape >= 0 {
		start = near + escape
	}
	t.data = t.data[start:]
	return len(data), nil
}
