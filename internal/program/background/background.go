// Package background runs one loopback HTTP server per user and kind, and finds, starts and stops it from other processes.
package background

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agentbox-cli/agentbox/internal/sandbox/daemon"
	"github.com/agentbox-cli/agentbox/internal/state"
)

const (
	patience     = 20 * time.Second
	pollInterval = 5 * time.Millisecond
)

// Server names a server. Its files in State are Kind.json, Kind.lock and Kind.log, and `agentbox Kind stop` ends it.
//
// The process that serves must call nothing but Serve: closing the lock's file anywhere in it releases the lock.
type Server struct {
	State state.Dir
	Kind  string
}

// Record is how to reach a running server.
type Record struct {
	Host  string `json:"host"`
	Port  int    `json:"port"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
	// Provider is where the sandboxes of a request that names none are.
	Provider string `json:"provider,omitempty"`
}

// URL has no path.
func (r Record) URL() string { return "http://" + net.JoinHostPort(r.Host, strconv.Itoa(r.Port)) }

// RecordFile holds the Record while the server runs.
func (s Server) RecordFile() string { return s.State.Path(s.Kind + ".json") }

func (s Server) lockFile() string { return s.State.Path(s.Kind + ".lock") }
func (s Server) logFile() string  { return s.State.Path(s.Kind + ".log") }

// holder asks the kernel who has the lock, so the pid is never that of a server that has died.
func (s Server) holder() (pid int, held bool, err error) {
	file, err := os.Open(s.lockFile())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, false, nil
	} else if err != nil {
		return 0, false, err
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil {
		return 0, false, fmt.Errorf("cannot test the lock %s: %w", s.lockFile(), err)
	}
	return int(lock.Pid), lock.Type != syscall.F_UNLCK, nil
}

// Status reports whether the server listens, and where.
func (s Server) Status() (record Record, running bool, err error) {
	pid, held, err := s.holder()
	if !held {
		return Record{}, false, err
	}
	raw, err := os.ReadFile(s.RecordFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Record{}, false, err
	}
	if json.Unmarshal(raw, &record) == nil && record.PID == pid {
		return record, true, nil
	}
	return Record{}, false, nil // it is starting or stopping
}

// Start returns the running server. If there is none, it runs this program with args, which must lead to Serve, and waits until it listens.
// env is added to its variables, which is the way to pass a secret.
func (s Server) Start(ctx context.Context, args []string, env ...string) (Record, error) {
	record, running, err := s.Status()
	if running || err != nil {
		return record, err
	}
	if err := os.MkdirAll(string(s.State), 0o700); err != nil {
		return Record{}, err
	}
	log, err := os.OpenFile(s.logFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return Record{}, err
	}
	defer log.Close()
	exited, err := daemon.Detach(s.State, args, env, log)
	if err != nil {
		return Record{}, fmt.Errorf("cannot start the %s server: %w", s.Kind, err)
	}
	err = s.await(ctx, "start", func() (bool, error) {
		select {
		case <-exited:
			// It may have lost to one that was started at the same time.
			if _, held, _ := s.holder(); !held {
				said, _ := os.ReadFile(s.logFile())
				return false, fmt.Errorf("the %s server did not start: %s", s.Kind, strings.TrimPrefix(strings.TrimSpace(string(said)), "agentbox: "))
			}
		default:
		}
		record, running, err = s.Status()
		return running, err
	})
	return record, err
}

// Stop ends the server, waits until it has gone, and reports whether there was one.
func (s Server) Stop(ctx context.Context) (bool, error) {
	pid, held, err := s.holder()
	if !held {
		return false, err
	}
	if pid <= 0 {
		return true, fmt.Errorf("the %s server runs on another machine or in a container; stop it there", s.Kind)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return true, fmt.Errorf("cannot stop the %s server (pid %d): %w", s.Kind, pid, err)
	}
	return true, s.await(ctx, "stop", func() (bool, error) {
		now, held, err := s.holder()
		return !held || now != pid, err
	})
}

func (s Server) await(ctx context.Context, verb string, done func() (bool, error)) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return fmt.Errorf("the %s server did not %s within %s; see %s", s.Kind, verb, patience, s.logFile())
}
