package spec

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/engine"
)

// plugServices moves the services from their closed networks to a hub. They find each other by /etc/hosts.
func (s *Spec) plugServices(host Host) error {
	hub := &engine.Hub{Holder: engine.Holder{Name: s.model.Name + ".hub", Address: hubAddress(1), Labels: s.Labels(nil, engine.RoleHub)}}
	addresses := map[string]string{} // by the names that Routes lead to
	for _, name := range s.Services.Names {
		service := s.model.Services[name]
		if service.Provider != nil || service.NetworkMode != "" {
			continue
		}
		if err := s.fitsHub(service); err != nil {
			return err
		}
		address := freeAddress(name, hub.Plugs)
		plug := engine.Holder{Name: s.model.Name + ".plug." + address.Addr().String(), Address: address, Labels: s.Labels(nil, engine.RolePlug)}
		hub.Plugs, addresses[name] = append(hub.Plugs, plug), address.Addr().String()
		for _, joined := range service.Networks {
			for _, alias := range cmp.Or(joined, &types.ServiceNetworkConfig{}).Aliases {
				addresses[alias] = addresses[name]
			}
		}
		service.NetworkMode, service.Networks, service.Hostname = plug.Joined(), nil, cmp.Or(service.Hostname, name)
		service.DNS, service.DNSSearch, service.DNSOpts, service.Expose = nil, nil, nil, nil
		s.model.Services[name] = service
	}
	if len(hub.Plugs) == 0 {
		return nil
	}
	s.Services.Hub, s.Services.Networks, s.Services.hostsFiles = hub, nil, map[string]string{}
	for name, dialled := range s.Services.Routes {
		s.Services.Routes[name] = addresses[dialled]
	}
	for _, name := range s.Services.Names {
		if s.Services.Routes[strings.ToLower(name)] != "" {
			s.mountHosts(name, host)
		}
	}
	return nil
}

func (s *Spec) fitsHub(service types.ServiceConfig) error {
	if service.GetScale() > 1 {
		return fmt.Errorf("this engine, Podman, can run only one replica of service %s; give each a service of its own", service.Name)
	}
	for key, joined := range service.Networks {
		if name := s.model.Networks[key].Name; !slices.Contains(s.Services.Networks, name) {
			return fmt.Errorf("this engine, Podman, cannot have service %s on both the network %s and the closed one; set `network_mode: %[2]s`, and reach it through its `ports`", service.Name, name)
		}
		if joined != nil && joined.Ipv4Address != "" {
			return fmt.Errorf("this engine, Podman, cannot give service %s a fixed ipv4_address; remove it, and use the service's name", service.Name)
		}
	}
	return nil
}

// hubAddress lies in the range that is set aside for benchmarks.
func hubAddress(number uint16) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 19, byte(number >> 8), byte(number)}), 16)
}

// freeAddress follows from the name, so that a running service keeps its address when others are added.
func freeAddress(name string, taken []engine.Holder) netip.Prefix {
	const first, count = 2, 1<<16 - 3
	for hash := crc32.ChecksumIEEE([]byte(name)); ; hash++ {
		address := hubAddress(uint16(first + hash%count))
		if !slices.ContainsFunc(taken, func(plug engine.Holder) bool { return plug.Address == address }) {
			return address
		}
	}
}

// mountHosts also takes over extra_hosts and links, which Podman refuses for a container that joins another.
func (s *Spec) mountHosts(name string, host Host) {
	service, routes := s.model.Services[name], s.Services.Routes
	lines := []string{"127.0.0.1 localhost", "::1 localhost"}
	add := func(address, known string) {
		if _, err := netip.ParseAddr(address); err == nil && known != "" {
			lines = append(lines, address+" "+known)
		}
	}
	for _, known := range slices.Sorted(maps.Keys(service.ExtraHosts)) {
		for _, address := range service.ExtraHosts[known] {
			add(address, known)
		}
	}
	for _, link := range service.Links {
		linked, alias, _ := strings.Cut(link, ":")
		add(routes[strings.ToLower(linked)], alias)
	}
	for _, known := range slices.Sorted(maps.Keys(routes)) {
		add(routes[known], known)
	}
	path := host.State.Project(s.Project.ID).Path("service-hosts", name)
	s.Services.hostsFiles[path] = strings.Join(lines, "\n") + "\n"
	service.ExtraHosts, service.Links, service.Volumes = nil, nil, append(service.Volumes, Bind(path, "/etc/hosts", true))
	allowUnlabelled(&service, host)
	s.model.Services[name] = service
}

// WriteHosts writes the files that the services on a hub mount. It writes in place, so that running ones learn new names.
func (s Services) WriteHosts() error {
	for path, text := range s.hostsFiles {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if old, _ := os.ReadFile(path); string(old) == text {
			continue
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
		if err := os.Chmod(path, 0o644); err != nil { // whatever the umask
			return err
		}
	}
	return nil
}
