// Package heir runs a command of this program if this process dies, even by SIGKILL.
//
// What waits is a shell that reads a pipe. It never wakes, and takes a small part of the memory that this program would.
package heir

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

const script = `while IFS= read -r line; do last=$line; done; exec "$0" "$@" ${last:+"$last"}`

// Will says what to run.
type Will struct {
	Args []string
	// Output is the command's stdout and stderr.
	Output *os.File
	// OwnSession keeps it from the signals of this process's group and terminal.
	OwnSession bool
}

// Heir is the process that waits.
type Heir struct {
	shell *exec.Cmd
	pipe  io.Writer
}

// Appoint starts it.
func (w Will) Appoint() (*Heir, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	shell := exec.Command("/bin/sh", append([]string{"-c", script, self}, w.Args...)...)
	shell.Dir, shell.Stdout, shell.Stderr = "/", w.Output, w.Output
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: w.OwnSession}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &Heir{shell, pipe}, nil
}

// Tell gives the command one more argument, a single line, in place of the last that was told.
func (h *Heir) Tell(argument string) {
	_, _ = io.WriteString(h.pipe, argument+"\n") // fails only if somebody killed the shell
}

// Dismiss ends the wait, and nothing is run.
func (h *Heir) Dismiss() {
	_ = h.shell.Process.Kill()
	_ = h.shell.Wait()
}
