package registry

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/netrule"
)

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,|"'`, r) })
}

// hostsIn returns the host[:port] of each web address in a client's output. With bare, a name alone counts too.
func hostsIn(text string, bare bool) []string {
	var hosts []string
	for _, word := range words(text) {
		if !strings.Contains(word, "://") {
			// Go writes its checksum database as name+key.
			name, _, _ := strings.Cut(word, "+")
			if !bare || !strings.Contains(name, ".") {
				continue
			}
			word = "https://" + name
		}
		address, err := url.Parse(word)
		// Cargo and apt put a protocol of their own in front, as in sparse+https.
		if err != nil || !strings.HasSuffix(strings.TrimSuffix(address.Scheme, "s"), "http") {
			continue
		}
		if origin, err := netrule.ParseOrigin(address.Host); err == nil && origin.Exact() {
			hosts = append(hosts, origin.Rule.String())
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// withoutCredentials removes the login and the query from each address in text. A password
// may hold anything, so all up to an address's last @ goes, unless that @ starts an npm scope.
func withoutCredentials(text string) string {
	login, query := regexp.MustCompile(`^(\S*[^/\s]@|[^/\s]*:\d*[^/\s\d]\S*@)`), regexp.MustCompile(`^([^\s?#]*)[?#][^\s"']*`)
	parts := strings.Split(text, "://")
	for i := 1; i < len(parts); i++ {
		parts[i] = query.ReplaceAllString(login.ReplaceAllString(parts[i], ""), "$1")
	}
	return strings.Join(parts, "://")
}
