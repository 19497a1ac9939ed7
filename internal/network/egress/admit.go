package egress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/agent"
	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/config/userconfig"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

// Grant is what a session gets from the host's environment.
type Grant struct {
	// Env holds base URLs and placeholders, as NAME=value.
	Env []string
	// Placeholders names the variables of Env that hold one.
	Placeholders []string
	// HostPorts are all the ports that the guest must listen on by now.
	HostPorts []uint16
	Notices   []string
}

// admission is one call of Admit.
type admission struct {
	*Gateway
	hostEnv  []string
	host     environment
	commands map[string]userconfig.Secret
	env      environment
	notices  []string
}

// Admit allows the installed agents' hosts, and takes their keys and base URLs and
// the project's secrets from a joining shell's variables. They work for as long as
// the sandbox runs, beside those of other sessions.
func (g *Gateway) Admit(hostEnv []string, installed agent.Catalog) (Grant, error) {
	user, err := userconfig.Load(g.config.State)
	if err != nil {
		return Grant{}, err
	}
	a := admission{Gateway: g, hostEnv: hostEnv, host: parseEnvironment(hostEnv), commands: user.Secrets, env: environment{}}
	for _, definition := range installed {
		if err := a.admitAgent(definition); err != nil {
			return Grant{}, err
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(g.config.Secrets)) {
		origins, err := parseOrigins(g.config.Secrets[variable])
		if err != nil {
			return Grant{}, err
		}
		if err := a.admitSecret(variable, origins); err != nil {
			return Grant{}, err
		}
		if strings.TrimSpace(a.host[variable]) == "" && a.env[variable] == "" {
			a.notice("%s is listed under %s.secrets and has no value: export it, or give it a command in %s", variable, settings.Key, g.config.State.Config())
		}
	}
	grant := Grant{HostPorts: g.policy.hostPorts(), Notices: a.notices}
	for _, name := range slices.Sorted(maps.Keys(a.env)) {
		grant.Env = append(grant.Env, name+"="+a.env[name])
		if a.env[name] != strings.TrimSpace(a.host[name]) {
			grant.Placeholders = append(grant.Placeholders, name)
		}
	}
	return grant, nil
}

func (a *admission) notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.notices, text) {
		a.notices = append(a.notices, text)
	}
}

func (a *admission) admitAgent(definition agent.Definition) error {
	source := fromAgent + ruleSource(" "+definition.Name)
	if err := a.policy.addHosts(slices.Concat(definition.Hosts, definition.LoginHosts), source); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	for _, variable := range definition.PassEnv {
		if value, set := a.host[variable]; set && !opensRepositories(variable) {
			a.env[variable] = strings.TrimSpace(value)
		}
	}
	servers := map[string][]netrule.Origin{}
	for variable, keys := range definition.BaseURLs {
		if strings.TrimSpace(a.host[variable]) == "" {
			continue
		}
		origin, err := a.admitBaseURL(variable)
		if err != nil {
			// Going on without it would send the agent's work to the maker's own server.
			return fmt.Errorf("%s: %w", variable, err)
		}
		for _, key := range keys {
			servers[key] = append(servers[key], origin)
		}
	}
	for variable, hosts := range definition.Keys {
		origins, err := parseOrigins(hosts)
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if opensRepositories(variable) {
			continue
		}
		if err := a.admitSecret(variable, append(origins, servers[variable]...)); err != nil {
			return err
		}
	}
	return nil
}

// opensRepositories names the tokens that only a project's own settings may grant, never an agent's definition.
func opensRepositories(variable string) bool {
	return variable == "GH_TOKEN" || variable == "GITHUB_TOKEN"
}

func (a *admission) admitBaseURL(variable string) (netrule.Origin, error) {
	text := strings.TrimSpace(a.host[variable])
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return netrule.Origin{}, errors.New("its value is not a URL that starts with http:// or https://; correct or unset it")
	}
	origin, err := netrule.ParseOrigin(address.Scheme + "://" + address.Host)
	if err != nil {
		return netrule.Origin{}, err
	}
	if password, _ := address.User.Password(); password != "" {
		placeholder, err := a.keep(variable, password, []netrule.Origin{origin})
		if err != nil {
			return netrule.Origin{}, err
		}
		address.User = url.UserPassword(address.User.Username(), placeholder)
		text = address.String()
	}
	a.env[variable] = text
	a.policy.add(origin.Rule, fromBaseURL)
	return origin, nil
}

func (a *admission) admitSecret(variable string, origins []netrule.Origin) (err error) {
	if strings.TrimSpace(a.host[variable]) != "" {
		if value, unfit := cleanValue(a.host[variable]); unfit != nil {
			a.notice("%s is left out of the sandbox: %v", variable, unfit)
		} else {
			a.env[variable], err = a.keep(variable, value, origins)
		}
	} else if source, ok := a.commands[variable]; ok {
		command := &secretCommand{variable: variable, script: source.Command, projectRoot: a.config.Project.Root, environ: a.hostEnv}
		if a.env[variable], err = a.placeholder(variable, "\x00"+source.Command); err == nil {
			a.vault.add(secret{placeholder: a.env[variable], origins: origins, value: command.get})
		}
	}
	return err
}

// keep puts a value in the vault and returns its placeholder.
func (g *Gateway) keep(variable, value string, origins []netrule.Origin) (string, error) {
	placeholder, err := g.placeholder(variable, value)
	if err == nil {
		g.vault.add(secret{placeholder: placeholder, origins: origins, value: func(context.Context) (string, error) { return value, nil }})
	}
	return placeholder, err
}
