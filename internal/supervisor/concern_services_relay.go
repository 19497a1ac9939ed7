package supervisor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/agentbox-cli/agentbox/internal/engine"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func (s *supervisor) relayName() string { return s.name + "-relay" }

func (s *supervisor) startRelay() error {
	if len(s.spec.Services.Networks) == 0 && s.spec.Services.Hub == nil {
		return nil
	}
	channel, err := s.engine.StartRelay(s.ctx, engine.Relay{
		Name: s.relayName(), Image: s.spec.Service.Image, Labels: s.spec.Labels(nil, engine.RoleRelay), Guest: s.host.Guest,
		Networks: s.spec.Services.Networks, Hub: s.spec.Services.Hub,
	})
	if err == nil {
		s.services.relay.Store(wire.NewLink(channel, wire.Caller, wire.MaxGuestFrame))
	}
	return err
}

// isService reports whether a name means a service. Such a name never reaches the gateway, and so never the host's resolver.
func (s *supervisor) isService(name string) bool {
	_, found := s.spec.Services.Routes[strings.ToLower(name)]
	return found
}

// reach connects to a service. It also works while the sandbox ends, for its pre_stop hooks.
func (s *supervisor) reach(name string, port uint16) (*wire.Stream, error) {
	route, relay := s.spec.Services.Routes[strings.ToLower(name)], s.services.relay.Load()
	if route == "" || relay == nil {
		return nil, fmt.Errorf("service %s is on none of the project's networks", name)
	}
	return relay.Start(context.Background(), wire.OpReach, wire.Dial{Host: route, Port: port}, nil)
}

// serveService joins one of the sandbox's connections to a service.
func (s *supervisor) serveService(stream *wire.Stream, target wire.Dial) {
	if onward, err := s.reach(target.Host, target.Port); err != nil {
		wire.Abort(stream)
	} else {
		wire.Splice(stream, onward)
	}
}

// publishServices forwards the services' `ports`. One sandbox of the project does so at a time, and the next takes over when it ends.
func (s *supervisor) publishServices() error {
	if len(s.spec.Services.Ports) == 0 {
		return nil
	}
	// Package flock can only poll for a lock that it must be able to give up on.
	lock, err := os.OpenFile(s.State.Project(s.Project.ID).Path("services-ports.lock"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	publish := func() {
		for _, name := range s.spec.Services.Names {
			if s.ctx.Err() == nil {
				s.publish(name, s.spec.Services.Ports[name])
			}
		}
	}
	first := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	if first {
		publish()
	}
	go func() {
		defer lock.Close()
		if !first && syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) == nil {
			publish()
		}
		<-s.ctx.Done()
		s.ports.Close()
	}()
	return nil
}
