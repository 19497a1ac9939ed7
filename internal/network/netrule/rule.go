package netrule

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// Rule matches a name, every name below a *.wildcard, or an address.
type Rule struct {
	Host string
	// Port 0 stands for 80 and 443.
	Port uint16
}

// ParseRule reads an entry of an allowlist: host, host:port, *.domain, or a URL.
func ParseRule(text string) (Rule, error) {
	origin, err := ParseOrigin(text)
	if err == nil && origin.Host == Localhost {
		return Rule{}, fmt.Errorf("%q is this machine: list its port under x-agentbox.network.host_ports in .agentbox/local.yml", text)
	}
	return origin.Rule, err
}

// Matches reports whether the rule names the target's host and port.
func (r Rule) Matches(target Target) bool {
	if r.Port == 0 {
		return r.MatchesHost(target.Host) && (target.Port == HTTPPort || target.Port == HTTPSPort)
	}
	return r.MatchesHost(target.Host) && r.Port == target.Port
}

// MatchesHost reports whether the rule names the host, on whichever port.
func (r Rule) MatchesHost(host string) bool {
	if suffix, wild := strings.CutPrefix(r.Host, "*"); wild {
		return strings.HasSuffix(host, suffix)
	}
	return host == r.Host
}

// Overlaps reports whether some host and port could fall under both rules.
func (r Rule) Overlaps(other Rule) bool {
	return (r.MatchesHost(other.Host) || other.MatchesHost(r.Host)) && (r.Port == other.Port || r.Port == 0 || other.Port == 0)
}

// Exact reports whether the rule names one host.
func (r Rule) Exact() bool { return !strings.HasPrefix(r.Host, "*") }

func (r Rule) String() string {
	if r.Port == 0 {
		return r.Host
	}
	return Target(r).String()
}

// Origin is a rule for where a secret may go.
type Origin struct {
	Rule
	// Plain is set by an http:// in front: the secret may travel unencrypted.
	Plain bool
}

// ParseOrigin reads what ParseRule reads, and also a port of this machine.
func ParseOrigin(text string) (Origin, error) {
	origin, err := parseOrigin(strings.TrimSpace(text))
	if err != nil {
		return Origin{}, fmt.Errorf("cannot use %q as a host: %w; write it like example.com, *.example.com or example.com:5432", text, err)
	}
	return origin, nil
}

func parseOrigin(text string) (origin Origin, err error) {
	var schemePort uint16
	if strings.Contains(text, "://") {
		address, err := url.Parse(text)
		if err != nil || address.Scheme != "http" && address.Scheme != "https" {
			return Origin{}, errors.New("it is not an http or https URL")
		}
		text, origin.Plain, schemePort = address.Host, address.Scheme == "http", HTTPSPort
		if origin.Plain {
			schemePort = HTTPPort
		}
	}
	if _, err := netip.ParsePrefix(text); err == nil {
		return Origin{}, errors.New("address ranges are not supported")
	}
	host, port, err := splitPort(strings.TrimSuffix(text, "/"))
	if err != nil {
		return Origin{}, err
	}
	if origin.Host, err = ruleHost(host); err != nil {
		return Origin{}, err
	}
	if origin.Port = port; origin.Host == Localhost && port == 0 {
		if origin.Port = schemePort; schemePort == 0 {
			return Origin{}, errors.New("this machine needs a port")
		}
	}
	return origin, nil
}

func ruleHost(host string) (_ string, err error) {
	switch host {
	case "*":
		return "", errors.New("x-agentbox.network.mode: public is the way to allow every host")
	case "0.0.0.0":
		// Servers print this as their address, and clients reach the loopback through it.
		return Localhost, nil
	}
	host, wild := strings.CutPrefix(host, "*.")
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		if host, err = idna.Lookup.ToASCII(host); err != nil {
			return "", errNotAHost
		}
	}
	if host, err = canonicalHost(host); err != nil || !wild {
		return host, err
	}
	if _, isAddr := (Target{Host: host}).Addr(); isAddr || host == Localhost {
		return "", errNotAHost
	}
	return "*." + host, nil
}
