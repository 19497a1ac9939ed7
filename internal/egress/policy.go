package egress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/netrule"
	"github.com/agentbox-cli/agentbox/internal/settings"
)

// Source says where a rule comes from.
type Source string

// The sources of rules.
const (
	FromProjectChoice Source = "net, this project"
	FromGlobalChoice  Source = "net --global"
	FromAllow         Source = "network.allow"
	FromHostPorts     Source = "network.host_ports"
	FromSecrets       Source = "secrets"
	FromDefaults      Source = "package tools"
	FromAgent         Source = "agent"
	FromBaseURL       Source = "base URL"
)

// Entry is one rule of a policy.
type Entry struct {
	netrule.Choice
	Source Source
}

// policy decides by name and port, before anything is resolved.
type policy struct {
	mode            settings.Mode
	project, global netrule.Store

	mu     sync.Mutex
	listed []Entry
}

func newPolicy(config Config) (*policy, error) {
	p := &policy{
		mode:    cmp.Or(config.Network.Mode, settings.Allowlist),
		project: netrule.ProjectStore(config.State.Project(config.Project.ID)),
		global:  netrule.GlobalStore(config.State),
	}
	for _, port := range config.Network.HostPorts {
		p.add(netrule.Rule{Host: netrule.Localhost, Port: port}, FromHostPorts)
	}
	for _, host := range config.Network.Allow {
		rule, err := netrule.ParseRule(host)
		if err != nil {
			return nil, fmt.Errorf("%s.network.allow: %w", settings.Key, err)
		}
		p.add(rule, FromAllow)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Secrets)) {
		if err := p.addHosts(config.Secrets[name], FromSecrets); err != nil {
			return nil, fmt.Errorf("%s.secrets.%s: %w", settings.Key, name, err)
		}
	}
	return p, p.addHosts(config.Defaults, FromDefaults)
}

func (p *policy) addHosts(hosts []string, source Source) error {
	origins, err := parseOrigins(hosts)
	for _, origin := range origins {
		p.add(origin.Rule, source)
	}
	return err
}

func (p *policy) add(rule netrule.Rule, source Source) {
	if p.mode == settings.None && source != FromHostPorts {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.listed, func(e Entry) bool { return e.Rule == rule }) {
		p.listed = append(p.listed, Entry{Choice: netrule.Choice{Action: netrule.Allow, Rule: rule}, Source: source})
	}
}

func (p *policy) hostPorts() (ports []uint16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.listed {
		if entry.Rule.Host == netrule.Localhost {
			ports = append(ports, entry.Rule.Port)
		}
	}
	return ports
}

// current reads the user's choices anew, so that one made a moment ago counts.
func (p *policy) current() (Rules, error) {
	rules := Rules{Mode: p.mode}
	for _, store := range []struct {
		netrule.Store
		source Source
	}{{p.project, FromProjectChoice}, {p.global, FromGlobalChoice}} {
		choices, err := store.Read()
		if err != nil {
			return Rules{}, err
		}
		for _, choice := range slices.Backward(choices) {
			if p.mode != settings.None {
				rules.Entries = append(rules.Entries, Entry{Choice: choice, Source: store.source})
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	rules.Entries = append(rules.Entries, p.listed...)
	return rules, nil
}

func (p *policy) decide(target netrule.Target) (reach, *refusal) {
	rules, err := p.current()
	if err != nil {
		return 0, &refusal{target: target, reason: "the network rules cannot be read", fix: err.Error()}
	}
	return rules.decide(target)
}

// Rules is a policy at one moment.
type Rules struct {
	Mode settings.Mode
	// Entries are in the order they are tried. The first that matches decides.
	Entries []Entry
}

// decide returns the farthest reach that the target's addresses may have.
func (r Rules) decide(target netrule.Target) (reach, *refusal) {
	allowed := false
	for _, entry := range r.Entries {
		switch {
		case !entry.Matches(target):
		case entry.Action == netrule.Deny && allowed:
			return reachPublic, nil
		case entry.Action == netrule.Deny:
			return 0, &refusal{target: target, reason: "denied by `agentbox net deny`", fix: allowCommand(target), chosen: true}
		case target.Host == netrule.Localhost:
			return reachHost, nil
		case entry.Rule.Exact():
			return reachPrivate, nil
		default:
			// A wildcard allows it, and an exact rule further on may still let it be private.
			allowed = true
		}
	}
	addr, isAddr := target.Addr()
	switch {
	case allowed:
		return reachPublic, nil
	case target.Host == netrule.Localhost:
		return 0, refuseHost(target)
	case r.Mode == settings.None:
		return 0, &refusal{target: target, reason: "the network mode is none", fix: "change x-agentbox.network.mode in .agentbox/local.yml"}
	case r.Mode == settings.Public:
		return reachPublic, nil
	case isAddr && reachOf(addr) > reachPrivate:
		return 0, refuseAddress(target, reachOf(addr))
	}
	return 0, &refusal{target: target, reason: "not on the allowlist", fix: allowCommand(target)}
}
