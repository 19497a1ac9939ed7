package egress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

// ruleSource says where a rule comes from.
type ruleSource string

// The sources of rules.
const (
	fromProjectChoice ruleSource = "net, this project"
	fromGlobalChoice  ruleSource = "net --global"
	fromAllow         ruleSource = "network.allow"
	fromHostPorts     ruleSource = "network.host_ports"
	fromSecrets       ruleSource = "secrets"
	fromDefaults      ruleSource = "package tools"
	fromAgent         ruleSource = "agent"
	fromBaseURL       ruleSource = "base URL"
)

// ruleEntry is one rule of a policy.
type ruleEntry struct {
	netrule.Choice
	source ruleSource
}

// policy decides by name and port, before anything is resolved.
type policy struct {
	mode            settings.Mode
	project, global netrule.Store
	noProject       bool

	mu     sync.Mutex
	listed []ruleEntry
}

func newPolicy(config Config) (*policy, error) {
	p := &policy{
		mode:      cmp.Or(config.Network.Mode, settings.Allowlist),
		project:   netrule.ProjectStore(cmp.Or(config.OwnState, config.State.Project(config.Project.Main().ID))),
		global:    netrule.GlobalStore(config.State),
		noProject: config.OwnState != "",
	}
	for _, port := range config.Network.HostPorts {
		p.add(netrule.Rule{Host: netrule.Localhost, Port: port}, fromHostPorts)
	}
	for _, host := range config.Network.Allow {
		rule, err := netrule.ParseRule(host)
		if err != nil {
			return nil, fmt.Errorf("%s.network.allow: %w", settings.Key, err)
		}
		p.add(rule, fromAllow)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Secrets)) {
		if err := p.addHosts(config.Secrets[name], fromSecrets); err != nil {
			return nil, fmt.Errorf("%s.secrets.%s: %w", settings.Key, name, err)
		}
	}
	return p, p.addHosts(config.Defaults, fromDefaults)
}

func (p *policy) addHosts(hosts []string, source ruleSource) error {
	origins, err := parseOrigins(hosts)
	for _, origin := range origins {
		p.add(origin.Rule, source)
	}
	return err
}

func (p *policy) add(rule netrule.Rule, source ruleSource) {
	if p.mode == settings.None && source != fromHostPorts {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.listed, func(e ruleEntry) bool { return e.Rule == rule }) {
		p.listed = append(p.listed, ruleEntry{Choice: netrule.Choice{Action: netrule.Allow, Rule: rule}, source: source})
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
func (p *policy) current() (ruleSet, error) {
	rules := ruleSet{mode: p.mode}
	for _, store := range []struct {
		netrule.Store
		source ruleSource
	}{{p.project, fromProjectChoice}, {p.global, fromGlobalChoice}} {
		choices, err := store.Read()
		if err != nil {
			return ruleSet{}, err
		}
		for _, choice := range slices.Backward(choices) {
			if p.mode != settings.None {
				rules.entries = append(rules.entries, ruleEntry{Choice: choice, source: store.source})
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	rules.entries = append(rules.entries, p.listed...)
	return rules, nil
}

func (p *policy) decide(target netrule.Target) (reach, *refusal) {
	rules, err := p.current()
	if err != nil {
		return 0, &refusal{target: target, reason: "the network rules cannot be read", fix: err.Error()}
	}
	farthest, refused := rules.decide(target)
	if refused != nil && p.noProject {
		refused.fix = p.fixWithoutProject(refused)
	}
	return farthest, refused
}

// fixWithoutProject is the way out for a program's sandbox, which has no .agentbox to edit.
func (p *policy) fixWithoutProject(refused *refusal) string {
	switch {
	case p.mode == settings.None:
		return "create a sandbox that is not offline"
	case refused.fix == allowCommand(refused.target):
		return refused.fix + " --global"
	}
	return refused.fix
}

// ruleSet is a policy at one moment.
type ruleSet struct {
	mode settings.Mode
	// entries are in the order they are tried. The first that matches decides.
	entries []ruleEntry
}

// decide returns the farthest reach that the target's addresses may have.
func (r ruleSet) decide(target netrule.Target) (reach, *refusal) {
	allowed := false
	for _, entry := range r.entries {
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
	case r.mode == settings.None:
		return 0, &refusal{target: target, reason: "the network mode is none", fix: "change x-agentbox.network.mode in .agentbox/local.yml"}
	case r.mode == settings.Public:
		return reachPublic, nil
	case isAddr && reachOf(addr) > reachPrivate:
		return 0, refuseAddress(target, reachOf(addr))
	}
	return 0, &refusal{target: target, reason: "not on the allowlist", fix: allowCommand(target)}
}
