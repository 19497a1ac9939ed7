// Package egress is a sandbox's only way out. For each connection that the
// guest passes up, a Gateway checks the name against the policy, resolves it,
// checks the addresses, and dials. Most connections are then copied untouched.
// On those to a secret's hosts it speaks HTTP, to put the real value in place
// of the placeholder that the sandbox holds.
package egress

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/network/netlog"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
	"github.com/agentbox-cli/agentbox/internal/project"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Config describes the sandbox that a Gateway serves.
type Config struct {
	State       state.Dir
	Project     project.Project
	SandboxName string
	Network     settings.Network
	// OwnState holds the log of a sandbox that has no project.
	OwnState state.ProjectDir
	// Secrets is x-agentbox.secrets.
	Secrets map[string][]string
	// Defaults are the hosts or URLs that the sandbox's tools need, such as the discovered registries.
	Defaults []string
	// Environ is the supervisor's environment, for its proxy and certificate settings.
	Environ []string

	// Lookup and Dial replace the host's resolver and dialler when set.
	Lookup func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

func (c Config) stateDir() state.ProjectDir { return cmp.Or(c.OwnState, c.State.Project(c.Project.ID)) }

// Gateway serves the outbound connections of one sandbox.
type Gateway struct {
	config    Config
	policy    *policy
	router    *router
	vault     *vault
	log       netlog.Log
	journal   journal
	open      connections
	requests  chan struct{}
	authority func() (*authority, error)
	transport func() *http.Transport
	watcher   ruleWatcher
}

// New checks the configuration. What is slow waits for the first connection that needs it.
func New(config Config) (*Gateway, error) {
	user, err := userconfig.Load(config.State)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		config:    config,
		vault:     &vault{},
		log:       netlog.Of(config.stateDir()),
		requests:  make(chan struct{}, maxRequests),
		authority: sync.OnceValues(newAuthority),
	}
	g.transport = sync.OnceValue(g.newTransport)
	if g.policy, err = newPolicy(config); err != nil {
		return nil, err
	}
	if g.router, err = newRouter(config, user); err != nil {
		return nil, err
	}
	return g, nil
}

// CACertificate returns, as PEM, the authority that programs in the sandbox must trust.
func (g *Gateway) CACertificate() ([]byte, error) {
	ca, err := g.authority()
	if err != nil {
		return nil, fmt.Errorf("cannot create the sandbox's certificate authority: %w", err)
	}
	return ca.pem, nil
}

// Allow adds to Config.Defaults what became known after the start.
func (g *Gateway) Allow(hosts ...string) error { return g.policy.addHosts(hosts, fromDefaults) }

// Describe lists the rules as they are now.
func (g *Gateway) Describe() (wire.Network, error) {
	rules, err := g.policy.current()
	network := wire.Network{Mode: string(rules.mode), Sandbox: g.config.SandboxName, Rules: []wire.NetworkRule{}}
	for _, entry := range rules.entries {
		network.Rules = append(network.Rules, wire.NetworkRule{Action: string(entry.Action), Host: entry.Rule.String(), Source: string(entry.source)})
	}
	return network, err
}

// Close cuts the open connections, and returns once they are in the log.
func (g *Gateway) Close() { g.open.closeAll() }

// environment is a process's variables by name.
type environment map[string]string

func parseEnvironment(environ []string) environment {
	env := make(environment, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// eitherCase reads a variable that tools accept in upper and lower case.
func (e environment) eitherCase(name string) string {
	if value := e[name]; value != "" {
		return value
	}
	return e[strings.ToLower(name)]
}

func parseOrigins(hosts []string) ([]netrule.Origin, error) {
	origins := make([]netrule.Origin, len(hosts))
	for i, host := range hosts {
		var err error
		if origins[i], err = netrule.ParseOrigin(host); err != nil {
			return nil, err
		}
	}
	return origins, nil
}

// HostPorts are the ports of the sandbox's loopback that lead to the host's.
func (g *Gateway) HostPorts() []uint16 { return g.policy.hostPorts() }
