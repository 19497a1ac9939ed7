package supervisor

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/network/ports"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// publishedPorts forwards the sandbox's `ports` through the channel.
func publishedPorts(s *supervisor) (concern, error) {
	s.ports.Dial = s.dialPort
	return concern{
		ready: func() error {
			s.publish("", s.spec.Ports)
			return nil
		},
		// The next sandbox may want the ports as soon as `run` returns.
		detach: func(v *visit) error {
			if v.last {
				s.ports.Close()
			}
			return nil
		},
		end: s.ports.Close,
	}, nil
}

// publish forwards what it can of a service's `ports`. No port is a reason to refuse a sandbox.
func (s *supervisor) publish(service string, configs []types.ServicePortConfig) {
	const maxNotices = 5
	var failures []error
	for _, config := range configs {
		request, err := ports.FromCompose(service, config)
		if err == nil {
			_, err = s.forward(request)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	for _, err := range failures[:min(len(failures), maxNotices)] {
		s.notify("%v", err)
	}
	if len(failures) > maxNotices {
		s.notify("%d more ports are not forwarded; `agentbox port list` shows those that are", len(failures)-maxNotices)
	}
}

// forward refuses a port that leads back to the host, where each connection could go round for ever.
func (s *supervisor) forward(requests ...ports.Request) ([]wire.Port, error) {
	for _, request := range requests {
		switch port := request.Port.Port; {
		case request.Service != "":
		case s.spec.Service.NetworkMode == "host":
			return nil, errors.New("with `network_mode: host`, the sandbox's ports are this machine's already")
		case slices.Contains(s.gateway.HostPorts(), port):
			return nil, fmt.Errorf("port %d is not forwarded, because in the sandbox it leads to this machine; "+
				"take it out of host_ports, or serve on another port", port)
		}
	}
	return s.ports.Add(requests...)
}

func (s *supervisor) dialPort(port wire.Port) (io.ReadWriteCloser, error) {
	if port.Service != "" {
		return s.reach(port.Service, port.Port)
	}
	return s.guest.Start(s.ctx, wire.OpConnect, port.Port, nil)
}

func (c *client) addPorts(entries []string) ([]wire.Port, error) {
	var requests []ports.Request
	for _, entry := range entries {
		more, err := ports.Parse(entry)
		if err != nil {
			return nil, err
		}
		requests = append(requests, more...)
	}
	if <-c.started; c.startErr != nil {
		return nil, errNotRunning
	}
	return c.forward(requests...)
}

func (c *client) removePorts(entries []string) (_ []wire.Port, err error) {
	ranges := make([]ports.Range, len(entries))
	for i, entry := range entries {
		if ranges[i], err = ports.ParseRange(entry); err != nil {
			return nil, err
		}
	}
	return c.ports.Remove(ranges...)
}
