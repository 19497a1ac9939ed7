package registry

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/network/netrule"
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
			hosts = append(hosts, origin.String())
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// withoutCredentials removes the login and the query from each address in text.
// It returns nothing if an @ in a path might be the end of a password with a slash in it.
func withoutCredentials(text string) string {
	doubtful := regexp.MustCompile(`^[^/\s]*[:@][^/\s]*/\S*@`)
	address := regexp.MustCompile(`^(?:[^/\s]*@)?([^\s?#]*)(?:[?#][^\s"']*)?`)
	scheme := regexp.MustCompile(`(?i)(https?|ssh|git)://`)
	schemes, parts := scheme.FindAllString(text, -1), scheme.Split(text, -1)
	for i, part := range parts[1:] {
		if doubtful.MatchString(part) {
			return ""
		}
		parts[i+1] = schemes[i] + address.ReplaceAllString(part, "$1")
	}
	return strings.Join(parts, "")
}
