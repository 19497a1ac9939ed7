package trust

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/loader"

	"github.com/agentbox-cli/agentbox/internal/config/settings"
	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
)

// audit is what a definition grants, in plain words.
type audit struct {
	root   string
	grants []string
	// limits are settings whose removal is a grant.
	limits []string
	// private holds the referred files whose content is not for the screen.
	private map[string]bool
	// composed holds those that are Compose files.
	composed map[string]bool
}

// audit merges the definition only to describe it: nothing is run, built or fetched.
// It names each setting that is not known to be harmless.
func (d *Definition) audit(ctx context.Context) (*audit, error) {
	a := &audit{root: d.project.Root, private: map[string]bool{}, composed: map[string]bool{}}
	details := d.details()
	if len(details.ConfigFiles) == 0 {
		return a, nil
	}
	host, used := details.Environment, map[string]bool{}
	lookup := func(name string) (string, bool) {
		used[name] = true
		return host.Resolve(name)
	}
	// With no environment and no normalizing, a bare name stays visible as one.
	details.Environment = nil
	merge := merger{d, []func(*loader.Options){func(options *loader.Options) { options.SkipNormalization = true }}, lookup}
	merged, err := merge.files(ctx, details, nil)
	if err != nil {
		return nil, err
	}
	for path := range d.referred {
		a.composed[path] = true
	}
	err = eachFile(merged, func(file fileUse) error {
		a.private[file.path()] = true
		a.grant(file.owner, "gets the content of %s (%s)", a.hostPath(file.path()), file.key)
		data, err := d.refer(file.path())
		if file.key == "env_file" {
			// Only the look-ups matter here. Load reports a broken file.
			_, _ = dotenv.ParseWithLookup(bytes.NewReader(textfile.Decode(data)), lookup)
		}
		if file.optional && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	a.model(merged)
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if name != PathVariable && name != "COMPOSE_PROJECT_NAME" {
			a.grant("the config", "reads the host variable %s", name)
		}
	}
	return a, nil
}

func (a *audit) grant(owner, format string, args ...any) {
	a.grants = append(a.grants, owner+" "+fmt.Sprintf(format, args...))
}

func (a *audit) hostPath(path string) string {
	if path != a.root && hostpath.Contains(a.root, path) {
		return "the project's " + path[len(a.root)+1:]
	}
	if real := hostpath.RealPath(path); real != path {
		return fmt.Sprintf("the host's %s (which is %s)", path, real)
	}
	return "the host's " + path
}

func (a *audit) model(merged model) {
	for key, value := range sorted(merged) {
		switch key {
		case settings.Key:
			a.settings(section(value))
		case "services":
			for name, service := range sections(value) {
				a.service("service "+name, service)
			}
		case "volumes", "networks", "configs", "secrets":
			for name, resource := range sections(value) {
				a.resource(strings.TrimSuffix(key, "s"), name, resource)
			}
		default:
			if key != "name" && !strings.HasPrefix(key, "x-") {
				a.grant("the config", "sets %s: %s", key, show(value))
			}
		}
	}
}

func (a *audit) settings(own model) {
	const owner = "the sandbox"
	for key, value := range sorted(own) {
		switch on, isBoolean := yamlfile.Boolean(show(value)); {
		case value == nil || isBoolean && !on:
		case key == "sudo":
			a.grant(owner, "lets its programs become root (sudo)")
		case key == "partial_covers":
			a.grant(owner, "may read a hidden file under another letter case (partial_covers)")
		case key == "host_caches":
			a.grant(owner, "reads the host's package caches, private packages included (host_caches)")
		case key == "packages":
			for _, name := range list(value) {
				a.grant("the image", "installs the Debian package %s", show(name))
			}
		case key == "secrets":
			for name, hosts := range sorted(value) {
				for _, host := range list(hosts) {
					a.grant(owner, "can use the host variable %s at %s (secrets)", name, show(host))
				}
			}
		case key == "registries":
			for _, command := range list(value) {
				a.grant(owner, "can reach every host that `%s` prints (registries)", show(command))
			}
		case key == "image_files":
			for file := range sorted(value) {
				a.grant("the image", "gets the file %s, which its build may run (image_files)", file)
			}
		case key == "toolchains":
			for _, packages := range sorted(value) {
				a.settings(model{"packages": packages})
			}
		case key == "network":
			a.network(owner, section(value))
		default:
			a.grant(owner, "sets %s.%s: %s", settings.Key, key, show(value))
		}
	}
}

func (a *audit) network(owner string, network model) {
	for key, value := range sorted(network) {
		for _, item := range list(value) {
			switch {
			case key == "mode" && item == string(settings.Allowlist):
			case key == "mode" && item == string(settings.None):
				a.limits = append(a.limits, owner+" is no longer cut off from the network (network.mode: none)")
			case key == "mode" && item == string(settings.Public):
				a.grant(owner, "can reach every public address (network.mode: public)")
			case key == "allow":
				a.grant(owner, "can reach %s (network.allow)", show(item))
			case key == "host_ports":
				a.grant(owner, "can reach port %s of the host (network.host_ports)", show(item))
			default:
				a.grant(owner, "sets network.%s: %s", key, show(item))
			}
		}
	}
}

func (a *audit) resource(kind, name string, resource model) {
	owner := kind + " " + name
	for key, value := range sorted(resource) {
		device, isBind := section(value)["device"].(string)
		switch {
		case value == nil || value == false || strings.HasPrefix(key, "x-") || key == "file" || key == "content" || key == "internal":
		case key == "external":
			a.grant(owner, "is one that exists already, perhaps another project's (external)")
		case key == "name":
			a.grant(owner, "is the engine's %s %s, which may be another project's (name)", kind, show(value))
		case key == "environment":
			a.grant(owner, "holds the host variable %s", show(value))
		case key == "driver_opts" && isBind && filepath.IsAbs(device):
			a.grant(owner, "is %s (driver_opts: %s)", a.hostPath(device), show(value))
		default:
			a.grant(owner, "sets %s: %s", key, show(value))
		}
	}
}
