package e2b

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/backend/envd"
	"github.com/agentbox-cli/agentbox/internal/program/e2bwire"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// settings are all that sets one service apart.
type settings struct {
	id, api, key string
	// create and resume are routes, the newest first.
	create, resume []string
	// canGoOffline means that the service is known to heed allow_internet_access.
	canGoOffline bool

	// A sandbox's port is at scheme://PORT-ID.domain, or at pathRoot/ID/PORT if that is set.
	scheme, domain, pathRoot string
	domainFromReply          bool
	// envdURL, if set, serves all sandboxes.
	envdURL string
	// dial, if set, makes the connections to envd.
	dial envd.Dial
	// user, if set, replaces envd's default.
	user string
}

func (s settings) portURL(box e2bwire.Sandbox, port uint16) string {
	if s.pathRoot != "" {
		return fmt.Sprintf("%s/%s/%d", s.pathRoot, box.SandboxID, port)
	}
	scheme, domain := s.scheme, s.domain
	if s.domainFromReply && isHost(box.Domain) {
		domain = box.Domain
	}
	if (&url.URL{Host: domain}).Hostname() == "localhost" { // agentbox's own engine, for one
		scheme = "http"
	}
	return fmt.Sprintf("%s://%d-%s.%s", scheme, port, box.SandboxID, domain)
}

func (s settings) envdAddress(box e2bwire.Sandbox) string {
	return cmp.Or(s.envdURL, s.portURL(box, e2bwire.EnvdPort))
}

// isHost accepts a name or an address, with or without a port.
func isHost(text string) bool {
	parsed, err := url.Parse("http://" + text)
	return err == nil && parsed.Host == text && parsed.Hostname() != ""
}

// checkAddresses shows no value, since a wrong one may hold a password.
func checkAddresses(id string, options provider.Options) error {
	for _, key := range []string{optionDomain, optionProxy} {
		if value := options[key]; value != "" && !isHost(value) {
			return provider.Invalid(fmt.Sprintf("the option %s of provider %s is no host name", key, id), "give HOST or HOST:PORT, with no scheme or path")
		}
	}
	for _, key := range []string{optionBaseURL, optionSandboxURL} {
		if strings.ContainsAny(options[key], "@?#") {
			return provider.Invalid(fmt.Sprintf("the option %s of provider %s has more than a host and a path", key, id), "leave out the user and the query; a key belongs in "+optionKey)
		}
	}
	return nil
}
