package manifest

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

// read takes what it knows from a document. Unknown keys and tables, such as those of later abx versions, are ignored.
func read(top table) *Manifest {
	if top.values["manifest_version"] != int64(1) {
		top.fault("manifest_version", "must be 1, with no quotes")
	}
	m := &Manifest{
		Provider: readProvider(top.table("provider")),
		Runtime:  readRuntime(top.table("runtime")),
		Features: readFeatures(top.table("features")),
		Core:     Core{Inherit: top.table("core").subset("inherit", inheritable()...)},
	}
	top.require("features")
	m.Security = readSecurity(top.table("security"), m.Provider.ID)
	m.Config = readConfig(top.table("config").table("fields"), m.Provider.ID)
	m.Auth = readAuth(top.table("auth"), m.Config)
	if top.has("template") {
		checkTemplate(top.table("template"))
	}
	return m
}

// matches compiles at each call, since every start of the program would pay for a package-level pattern.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// ValidID reports whether a text has the shape of a provider's id, which makes it a safe name for a folder.
func ValidID(id string) bool {
	return len(id) >= 2 && len(id) <= 40 && matches(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`, id)
}

func reservedID(id string) bool {
	return slices.Contains([]string{"default", "all", "none", "builtin", "core", "transport", "providers"}, id) ||
		hasAnyPrefix(id, "abx-", "alicloud-", "shortcuts") && id != "alicloud-container"
}

func readProvider(t table) Provider {
	var p Provider
	if p.ID = t.text("id"); !ValidID(p.ID) {
		t.fault("id", "must be 2 to 40 lower-case letters, digits and single hyphens, and start with a letter")
	} else if reservedID(p.ID) {
		t.fault("id", "is %q, which is reserved", p.ID)
	}
	p.Version = t.text("version")
	if _, ok := parseVersion(p.Version); !ok {
		t.fault("version", `must be dotted numbers, such as "1.2.0"`)
	}
	p.Name, p.Description, p.License, p.Homepage = cmp.Or(t.text("name"), p.ID), t.text("description"), t.text("license"), t.text("homepage")
	t.text("name_zh")
	return p
}

func readRuntime(t table) Runtime {
	const least, most = 100, 3_600_000
	r := Runtime{Kind: t.text("kind")}
	if r.Kind != "exec" {
		t.fault("kind", `must be "exec"`)
	}
	if r.Command = t.list("command"); len(r.Command) == 0 {
		t.fault("command", `must be a program and its arguments, such as ["python3", "./provider.py"]`)
	}
	for i, word := range r.Command {
		switch {
		case word == "" || strings.ContainsRune(word, 0):
			t.fault("command", "has a word that is empty or holds a NUL")
		case strings.HasPrefix(word, "./") && !filepath.IsLocal(word), i == 0 && strings.HasPrefix(word, "../"):
			t.fault("command", "has %q, which leaves the plugin's folder", word)
		case i == 0 && slices.Contains([]string{".bat", ".cmd", ".ps1"}, strings.ToLower(path.Ext(word))):
			t.fault("command", "starts %q, which would need a Windows shell", word)
		}
	}
	r.StartupTimeoutMS = t.number("startup_timeout_ms", least, most, 10_000)
	r.CallTimeoutMS = t.number("call_timeout_ms", least, most, 60_000)
	r.Platforms = t.list("platforms")
	return r
}

func readFeatures(t table) Features {
	supported := []provider.Feature{}
	for _, name := range t.list("supported") {
		if feature := provider.Feature(name); !feature.Known() {
			t.fault("supported", "has the unknown feature %q", name)
		} else if !slices.Contains(supported, feature) {
			supported = append(supported, feature)
		}
	}
	return Features{Supported: supported}
}

func readSecurity(t table, id string) Security {
	return Security{
		Network:         t.list("network"),
		Filesystem:      t.subset("filesystem", "data_dir", "cwd", "home", "any"),
		EnvPassthrough:  variables(t, "env_passthrough", id),
		SpawnsProcesses: t.flag("spawns_processes"),
	}
}

// variables reads the names of host variables that the plugin with that id asks for.
func variables(t table, key, id string) []string {
	names, shape := t.list(key), regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	for _, name := range names {
		if !shape.MatchString(name) {
			t.fault(key, "has %q, which is not the name of a variable", name)
		} else if reservedVariable(name, id) {
			t.fault(key, "has %q, which is reserved for agentbox or another provider", name)
		}
	}
	return names
}

// checkTemplate checks the profile from which abx scaffolds templates. Nothing here uses it.
func checkTemplate(t table) {
	t.require("base_image", "entrypoint_replaceable", "arch", "workdir", "registry")
	switch t.text("server_start") {
	case "image_cmd":
		t.require("cmd")
	case "platform_start_cmd":
		t.require("start_cmd")
	default:
		t.fault("server_start", `must be "image_cmd" or "platform_start_cmd"`)
	}
}
