package egress

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentbox-cli/agentbox/internal/network/netrule"
)

// publicPrefixes tell a key's kind and nothing of the key. Programs check them,
// so a placeholder keeps its value's. Each comes before any that it starts with.
var publicPrefixes = []string{
	"sk-ant-api03-", "sk-ant-oat01-", "sk-ant-", "sk-proj-", "sk-or-v1-", "sk-", "AIza",
	"github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "glpat-", "npm_", "pypi-", "hf_", "xoxb-", "xoxp-", "sk_test_", "sk_live_",
}

// secret is a value that stays on the host.
type secret struct {
	placeholder string
	origins     []netrule.Origin
	value       func(context.Context) (string, error)
}

// vault holds the secrets of all the sessions that a sandbox has had.
type vault struct {
	mu      sync.Mutex
	secrets []secret
}

// add keeps a secret, or lets one that is there go to more origins.
func (v *vault) add(added secret) {
	v.mu.Lock()
	defer v.mu.Unlock()
	i := slices.IndexFunc(v.secrets, func(s secret) bool { return s.placeholder == added.placeholder })
	if i < 0 {
		i, v.secrets = len(v.secrets), append(v.secrets, secret{placeholder: added.placeholder, value: added.value})
	}
	for _, origin := range added.origins {
		if !slices.Contains(v.secrets[i].origins, origin) {
			v.secrets[i].origins = append(v.secrets[i].origins, origin)
		}
	}
}

// at returns the secrets that may go to the target over that protocol.
func (v *vault) at(target netrule.Target, spoken protocol) (found []secret) {
	receives := func(origin netrule.Origin) bool {
		if spoken == protocolHTTP {
			// Loopback traffic crosses no wire.
			return origin.Matches(target) && (origin.Plain || target.Host == netrule.Localhost)
		}
		return origin.Matches(target) && (origin.Port != 0 || target.Port == netrule.HTTPSPort)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, secret := range v.secrets {
		if slices.ContainsFunc(secret.origins, receives) {
			found = append(found, secret)
		}
	}
	return found
}

// placeholder is the same for a variable and value in every sandbox,
// since agents remember the keys that the user approved. Without the salt,
// which stays on the host, it cannot be used to test a guess at the value.
func (g *Gateway) placeholder(variable, value string) (string, error) {
	salt, err := readSalt(g.config.State.Path("placeholder-salt"))
	if err != nil {
		return "", fmt.Errorf("cannot make a placeholder for %s: %w", variable, err)
	}
	mac := hmac.New(sha256.New, salt)
	fmt.Fprintf(mac, "%q %q", variable, value)
	prefix := ""
	if i := slices.IndexFunc(publicPrefixes, func(p string) bool { return strings.HasPrefix(value, p) }); i >= 0 {
		prefix = publicPrefixes[i]
	}
	return fmt.Sprintf("%sagentbox%x", prefix, mac.Sum(nil)[:16]), nil
}

func readSalt(path string) ([]byte, error) {
	if salt, err := os.ReadFile(path); len(salt) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return salt, err
	} else if err == nil {
		return nil, fmt.Errorf("%s is empty; delete it", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	salt := rand.Text()
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(salt), 0o600); err != nil {
		return nil, err
	}
	// A link, unlike a rename, lets the first of two supervisors win.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}
