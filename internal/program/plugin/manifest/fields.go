package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const inheritedKey, inheritedURL, inheritedDomain = "sandbox_api_key", "sandbox_base_url", "sandbox_domain"

func inheritable() []string { return []string{inheritedKey, inheritedURL, inheritedDomain} }

// coreKey reports whether abx has a setting of that name for itself.
func coreKey(key string) bool {
	const others = "provider http_timeout http2 max_retries max_connections max_keepalive_connections keepalive_expiry ws_ping_interval " +
		"retry_base_delay log_level default_template github_token template_index_url template_dir mcp_auth_token mcp_allowed_origins mcp_runtime_dir"
	return slices.Contains(inheritable(), key) || slices.Contains(strings.Fields(others), key) || strings.HasPrefix(key, "shortcuts")
}

func readConfig(t table, id string) Config {
	fields, name := map[string]Field{}, regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if !name.MatchString(key) {
			t.fault(key, "needs a name of lower-case letters, digits and _ that starts with a letter")
		} else if coreKey(key) {
			t.fault(key, "has a reserved name")
		}
		fields[key] = readField(t.table(key), id)
	}
	return Config{Fields: fields}
}

func readField(t table, id string) Field {
	f := Field{
		Type: cmp.Or(t.text("type"), "string"), Required: t.flag("required"), Secret: t.flag("secret"), Credential: t.flag("credential"),
		Env: variables(t, "env", id), Description: t.text("description"), Choices: t.list("choices"),
	}
	if f.Type == "enum" && len(f.Choices) == 0 {
		t.fault("choices", "must list the values of an enum")
	}
	t.among("type", []string{"string", "int", "float", "bool", "enum", "path", "url", "csv"}, f.Type)
	t.text("description_zh")
	switch preset := t.values["default"].(type) {
	case nil:
	case string, int64, bool:
		f.Default = fmt.Sprint(preset)
	case float64:
		f.Default = strconv.FormatFloat(preset, 'f', -1, 64)
	default:
		f.Default = strings.Join(t.list("default"), ",")
	}
	if f.Secret && f.Default != "" {
		t.fault("default", "must not be set for a secret")
	}
	return f
}

func readAuth(t table, config Config) Auth {
	auth := Auth{AnyOf: [][]string{}}
	for _, item := range value[[]any](t, "any_of", "a list of lists of options") {
		group, ok := stringList(item)
		if !ok {
			t.fault("any_of", "must be a list of lists of options")
		}
		for _, key := range group {
			if _, declared := config.Fields[key]; !declared && !slices.Contains(inheritable(), key) {
				t.fault("any_of", "has %q, which is not in config.fields", key)
			}
		}
		auth.AnyOf = append(auth.AnyOf, group)
	}
	return auth
}

// Definition describes the plugin to the registry. Trust and Open are the caller's to set.
// A key that abx would share among providers is an option of this plugin alone, so no other provider's value reaches it.
func (m *Manifest) Definition() provider.Definition {
	var fields []provider.Field
	for _, key := range slices.Sorted(maps.Keys(m.Config.Fields)) {
		f := m.Config.Fields[key]
		fields = append(fields, provider.Field{
			Key: key, Type: provider.FieldType(f.Type), Required: f.Required, Secret: f.Secret, Credential: f.Credential,
			Default: f.Default, Choices: f.Choices, Env: f.Env, Description: f.Description,
		})
	}
	for _, shared := range []provider.Field{
		{Key: inheritedKey, Type: "string", Secret: true, Credential: true, Description: "the key of this provider's API"},
		{Key: inheritedURL, Type: "url", Description: "the address of this provider's API"},
		{Key: inheritedDomain, Type: "string", Description: "the domain of this provider's sandboxes"},
	} {
		if slices.Contains(m.Core.Inherit, shared.Key) || slices.Contains(slices.Concat(m.Auth.AnyOf...), shared.Key) {
			fields = append(fields, shared)
		}
	}
	return provider.Definition{
		ID: m.Provider.ID, Name: m.Provider.Name, Version: m.Provider.Version, Description: m.Provider.Description,
		Kind: provider.Plugin, Features: m.Features.Supported, Fields: fields, AnyOf: m.Auth.AnyOf,
	}
}
