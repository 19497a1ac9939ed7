// Package browser lets an agent in a sandbox log in through the host's browser:
// it vets the URL, opens it, and relays the login's callback in.
package browser

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

const (
	// MaxURL bounds a URL from a sandbox.
	MaxURL = 8 << 10
	// plainCharacters leaves out all that a browser reads differently from net/url, and all
	// that an opener might hand to a shell: xdg-open is a script, and wslview runs PowerShell.
	plainCharacters   = ascii.Alphanumeric + "-._~:/?#&=%+,*@"
	firstOrdinaryPort = 1024
)

// Login is a URL that may open unasked.
type Login struct {
	URL string
	// Callback has no port if the login does not return to the loopback.
	Callback Callback
	hosts    []string
}

// Callback is where on the loopback a login returns.
type Callback struct {
	Port uint16
	Path string
}

// Vet accepts an https URL on one of the login hosts, which returns to one of them or to the loopback.
// The error says why not, and comes with the Callback if that is known.
func Vet(text string, loginHosts []string) (Login, error) {
	login := Login{URL: text, hosts: loginHosts}
	address, err := parsePlain(text)
	if err != nil {
		return login, err
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil || len(query["redirect_uri"]) > 1 {
		return login, errors.New("its parameters are ambiguous")
	}
	if target := query.Get("redirect_uri"); target != "" && !login.isOwn(target) {
		login.Callback, err = parseCallback(target)
	}
	if !login.isOwn(text) {
		err = errors.New("it is not an https address on a login host of an agent that runs here")
	}
	return login, err
}

func parsePlain(text string) (*url.URL, error) {
	if len(text) > MaxURL {
		return nil, fmt.Errorf("it is longer than %d bytes", MaxURL)
	}
	address, err := url.Parse(text)
	if err != nil || !ascii.Only(text, plainCharacters) || address.User != nil {
		return nil, errors.New("it is not a plain web address")
	}
	return address, nil
}

// isOwn reports whether text is an https URL on a login host.
func (l Login) isOwn(text string) bool {
	const httpsPort = 443
	address, err := parsePlain(text)
	if err != nil || address.Scheme != "https" {
		return false
	}
	target, err := netrule.ParseTarget(address.Host, httpsPort)
	return err == nil && slices.ContainsFunc(l.hosts, func(host string) bool {
		rule, err := netrule.ParseRule(host)
		return err == nil && rule.Matches(target)
	})
}

func parseCallback(text string) (Callback, error) {
	address, err := parsePlain(strings.Replace(text, "http://[::1]", "http://localhost", 1))
	if err != nil || address.Scheme != "http" || !isLoopback(address.Hostname()) {
		return Callback{}, errors.New("it returns to neither a login host nor http://localhost")
	}
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	if err != nil || port < firstOrdinaryPort {
		return Callback{}, fmt.Errorf("it returns to a port that is not between %d and 65535", firstOrdinaryPort)
	}
	return Callback{Port: uint16(port), Path: "/" + strings.TrimPrefix(address.Path, "/")}, nil
}

func isLoopback(host string) bool { return host == "localhost" || host == "127.0.0.1" || host == "::1" }
