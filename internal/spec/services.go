package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/engine"
)

const serviceProcessLimit = 4096

// Services is what the supervisor needs to know about the project's other Compose services.
type Services struct {
	// Names lists them in order.
	Names []string
	// Routes holds each name that means a service, in lower case, with the name for the relay to dial.
	// That is empty for a service on none of Networks.
	Routes map[string]string
	// Networks are the engine's names of the closed networks, which the relay joins.
	Networks []string
	// Hub takes the place of Networks on Podman. Routes then lead to addresses.
	Hub *engine.Hub
	// Ports are forwarded through the relay.
	Ports map[string][]types.ServicePortConfig
	// Sources are the paths in the project that they mount.
	Sources []string

	// hostsFiles holds the text of each service's /etc/hosts on a hub, by its path on the host.
	hostsFiles map[string]string
}

// confineServices leaves the other services no way out, except those that the user approved by name.
func (s *Spec) confineServices(host Host) error {
	s.Services.Names = slices.DeleteFunc(s.model.ServiceNames(), func(name string) bool { return name == ServiceName })
	if len(s.Services.Names) == 0 {
		return nil
	}
	s.Services.Routes, s.Services.Ports = map[string]string{}, map[string][]types.ServicePortConfig{}
	for _, name := range s.Services.Names {
		service := s.model.Services[name]
		if _, waits := service.DependsOn[ServiceName]; waits {
			return fmt.Errorf("service %s depends on %s, but services start before the sandbox; remove that dependency", name, ServiceName)
		}
		if service.Provider == nil {
			service.Labels = s.Labels(service.Labels, engine.RoleService)
			limitService(&service, host)
			s.joinNetworks(&service)
			s.mountProject(&service, host)
		}
		s.model.Services[name] = service
	}
	for _, name := range s.Services.Names {
		s.route(name)
	}
	for _, link := range s.Service.Links {
		if name, alias, found := strings.Cut(link, ":"); found {
			s.Services.Routes[strings.ToLower(alias)] = s.Services.Routes[strings.ToLower(name)]
		}
	}
	if s.Service.Links = nil; host.Engine.Podman {
		return s.plugServices(host)
	}
	return nil
}

func limitService(service *types.ServiceConfig, host Host) {
	// With raw sockets, a service could address the host's side of the bridge.
	if !service.Privileged && !addsCapability(*service, "NET_RAW") && !slices.Contains(service.CapDrop, "ALL") {
		service.CapDrop = append(service.CapDrop, "NET_RAW")
	}
	limitMemory(service, host)
	if host.Engine.LimitsProcesses && service.PidsLimit == 0 && deployLimits(*service).Pids == 0 {
		service.PidsLimit = serviceProcessLimit
	}
	// These two would bring the service back after a reboot, with no sandbox to stop it.
	if service.Restart == types.RestartPolicyAlways || service.Restart == types.RestartPolicyUnlessStopped {
		service.Restart = types.RestartPolicyOnFailure
	}
	if deploy := service.Deploy; deploy != nil && deploy.RestartPolicy != nil && deploy.RestartPolicy.Condition != "none" {
		deploy.RestartPolicy.Condition = types.RestartPolicyOnFailure
	}
}

// joinNetworks closes the service's networks, and sees that it is on one which the relay joins.
func (s *Spec) joinNetworks(service *types.ServiceConfig) {
	if service.NetworkMode != "" {
		return
	}
	var closed []string
	for _, key := range slices.Sorted(maps.Keys(service.Networks)) {
		if s.closeServiceNetwork(key) {
			closed = append(closed, key)
		}
	}
	// Older engines pass unknown names on to the host's resolver, even from an
	// internal network. A resolver that is named is asked from inside the container.
	if len(closed) == len(service.Networks) && len(service.DNS) == 0 {
		service.DNS = types.StringList{engine.NoResolver}
		if len(service.DNSSearch) == 0 {
			service.DNSSearch = types.StringList{"."}
		}
	}
	if len(closed) == 0 {
		closed = []string{"agentbox-relay"}
		s.closeServiceNetwork(closed[0])
	}
	// A container's name is the whole engine's, so two checkouts could not both have it.
	joined := cmp.Or(service.Networks[closed[0]], &types.ServiceNetworkConfig{})
	for _, alias := range []string{service.ContainerName, service.Hostname} {
		if alias != "" {
			joined.Aliases = append(joined.Aliases, alias)
		}
	}
	service.Networks[closed[0]], service.ContainerName = joined, ""
}

// closeServiceNetwork gives a network no route out, and the host no address on it. It reports
// false for one that exists already or has another driver, which needed approval as a way out.
func (s *Spec) closeServiceNetwork(key string) bool {
	network := s.model.Networks[key]
	if bool(network.External) || cmp.Or(network.Driver, "bridge") != "bridge" {
		return false
	}
	network.Name, network.Internal, network.EnableIPv6 = s.model.Name+"_"+key, true, new(false)
	network.Labels = s.Labels(network.Labels, engine.RoleService)
	if network.DriverOpts == nil {
		network.DriverOpts = types.Options{}
	}
	network.DriverOpts[engine.NoHostAddress] = "true"
	if s.model.Networks == nil {
		s.model.Networks = types.Networks{}
	}
	s.model.Networks[key] = network
	if !slices.Contains(s.Services.Networks, network.Name) {
		s.Services.Networks = append(s.Services.Networks, network.Name)
	}
	return true
}

// route reserves a service's names, and takes over its ports.
func (s *Spec) route(name string) {
	service := s.model.Services[name]
	dialled := name
	if owner, shares := strings.CutPrefix(service.NetworkMode, types.ServicePrefix); shares {
		dialled = owner
	}
	if owner := s.model.Services[dialled]; owner.NetworkMode != "" || owner.Provider != nil {
		dialled = ""
	}
	s.Services.Routes[strings.ToLower(name)] = dialled
	for key, joined := range service.Networks {
		if joined == nil || dialled == "" {
			continue
		}
		for _, alias := range joined.Aliases {
			// The engine's resolver also knows an alias that several services share.
			known := slices.Contains(s.Services.Networks, s.model.Networks[key].Name)
			s.Services.Routes[strings.ToLower(alias)] = map[bool]string{true: alias, false: dialled}[known]
		}
	}
	if dialled != "" && len(service.Ports) > 0 {
		s.Services.Ports[name], service.Ports = service.Ports, nil
	}
	for i, port := range service.Ports {
		service.Ports[i].HostIP = cmp.Or(port.HostIP, "127.0.0.1")
	}
	s.model.Services[name] = service
}

// OtherServices is the Compose project without the sandbox. It is a copy.
func (s *Spec) OtherServices() (*types.Project, error) {
	others, err := s.Model().WithSelectedServices(s.Services.Names, types.IgnoreDependencies)
	if err != nil {
		return nil, err
	}
	return others.WithoutUnnecessaryResources(), nil
}
