//go:build linux

package guest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	launcherDir = "/usr/local/bin"
	// launcherSocket is in /dev, the one place that is writable in every container.
	launcherSocket = "/dev/agentbox.sock"
)

// startLaunchers links each agent's name, and the opener's, to this binary, and answers those launchers.
func (g *guest) startLaunchers() error {
	listener, err := net.Listen("unix", launcherSocket)
	if err != nil {
		return err
	}
	go accept(listener, func(conn net.Conn) {
		wire.NewLink(conn, wire.Callee, wire.MaxGuestFrame).Serve(wire.Handlers{
			wire.OpOpenURL: wire.Unary(g.passURL),
			wire.OpLaunch: wire.Unary(func(request wire.LaunchRequest) (wire.Launch, error) {
				g.agents.add(conn)
				return g.prepareLaunch(request)
			}),
		})
	})
	failures := []error{os.Chmod(launcherSocket, 0o666), os.MkdirAll(launcherDir, 0o755)}
	for _, name := range append([]string{openerName}, g.config.Launchers...) {
		// A program of that name in the user's own image stays.
		if err := os.Symlink(wire.GuestPath, filepath.Join(launcherDir, name)); !errors.Is(err, fs.ErrExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (g *guest) prepareLaunch(request wire.LaunchRequest) (wire.Launch, error) {
	var plan wire.Launch
	if err := g.link.Load().Call(context.Background(), wire.OpLaunch, request, &plan); err != nil {
		return plan, err
	}
	err := writeFiles(plan.Files)
	plan.Files = nil
	return plan, err
}

func dialGuest() (*wire.Link, error) {
	conn, err := net.Dial("unix", launcherSocket)
	if err != nil {
		return nil, err
	}
	return wire.NewLink(conn, wire.Caller, wire.MaxFrame), nil
}

// launch replaces this process with an agent. The supervisor is asked each time,
// so new flags and versions apply at once.
func launch(agent string, typed []string) error {
	link, err := dialGuest()
	if err != nil {
		return fmt.Errorf("cannot launch %s: %w", agent, err)
	}
	var plan wire.Launch
	request := wire.LaunchRequest{Agent: agent, Env: os.Environ()}
	if err := link.Call(context.Background(), wire.OpLaunch, request, &plan); err != nil {
		return err
	}
	err = syscall.Exec(plan.Path, slices.Concat([]string{plan.Path}, plan.Args, typed), environ(os.Environ(), plan.Env).list())
	return &wire.RemoteError{Status: statusNotExecutable, Message: fmt.Sprintf("cannot launch %s from %s: %v; run `agentbox agent update %s` on the host", agent, plan.Path, err, agent)}
}
