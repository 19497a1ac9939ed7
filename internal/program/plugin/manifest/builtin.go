package manifest

import (
	"fmt"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// builtIns maps each built-in provider to the variables that hold its keys, beyond those with a reserved prefix.
// The registry imports this package, so a test keeps the two in step.
func builtIns() map[string][]string {
	return map[string][]string{
		"docker": nil, "kubernetes": nil, "e2b": nil, "cubesandbox": nil, "alicloud-container": nil,
		"opensandbox": {"OPEN_SANDBOX_API_KEY"},
	}
}

// reservedVariable reports whether a variable may hold a setting of agentbox, or the key of a provider other than id.
func reservedVariable(name, id string) bool {
	for owner, keys := range builtIns() {
		for _, key := range keys {
			if owner != id && strings.EqualFold(name, key) {
				return true
			}
		}
	}
	return hasAnyPrefix(strings.ToUpper(name), "AGENTBOX_", "ABX_", "E2B_", "ALICLOUD_")
}

// refuseKind explains what to use in place of the kinds of plugin that only abx can load.
func refuseKind(m *Manifest) error {
	id, kind := m.Provider.ID, m.Runtime.Kind
	if kind != "node" && kind != "python" && kind != "rest" {
		return nil
	}
	instead := fmt.Sprintf(`make it a program that speaks %s, with kind = "exec"; %s shows how`, Protocol, guide)
	if _, builtIn := builtIns()[id]; builtIn {
		instead = fmt.Sprintf("%s is built in, so install nothing and use `--provider %[1]s`", id)
	} else if kind == "rest" {
		instead = "the built-in e2b provider speaks that API: give it this plugin's [endpoint] with " +
			"`agentbox provider config e2b set base_url URL`, and likewise domain and api_key"
	}
	return &provider.Error{
		Code: provider.CodeManifest, Suggestion: instead,
		Message: fmt.Sprintf("%s describes a plugin of the kind %q, and agentbox runs only the kind \"exec\"", FileName, kind),
	}
}
