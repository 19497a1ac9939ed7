//go:build linux

package guest

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

const jobMode = "job"

// runJob stands where a shell would: it leads the terminal's session and runs a
// program as its foreground job. The kernel discards Ctrl-Z for a job with no
// such parent, and a program that has already given up the screen then hangs.
// When the job stops, runJob stops too, which tells the guest and so the CLI.
func runJob(args []string) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGCONT)
	pid, err := forkExec(args[0], args[1:], &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Foreground: true, Ctty: 0},
	})
	if err != nil {
		return err
	}
	go func() {
		for received := range signals {
			sig := received.(syscall.Signal)
			_ = syscall.Kill(signalTarget(pid, unix.SignalName(sig)), sig)
		}
	}()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case status.Stopped():
			_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		default:
			os.Exit(exitStatus(status))
		}
	}
}
