package trust

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/agentbox-cli/agentbox/internal/lib/hostpath"
)

// harmless lists the keys of a service that act only inside its container, or whose files are named already.
var harmless = []string{
	"command", "cpu_shares", "depends_on", "domainname", "entrypoint", "env_file", "expose", "healthcheck", "hostname", "init",
	"label_file", "platform", "profiles", "shm_size", "stdin_open", "stop_grace_period", "stop_signal", "tmpfs", "tty", "working_dir",
}

// limiting lists the keys that only restrict a service.
var limiting = []string{"cap_drop", "cpus", "read_only"}

// meaning says what a key of a service does.
func meaning(key string) string {
	switch key {
	case "privileged":
		return "has full control of the host"
	case "use_api_socket":
		return "gets the Docker socket and your registry logins, which is full control of the host"
	case "provider":
		return "runs a program on the host"
	case "cap_add":
		return "gains a kernel privilege"
	case "security_opt":
		return "changes the kernel's confinement"
	case "devices", "device_cgroup_rules", "gpus":
		return "uses a device of the host"
	case "pid", "ipc", "uts", "userns_mode", "cgroup":
		return "shares a namespace with the host or another container"
	case "network_mode", "networks", "links", "external_links":
		return "joins a network, past the allowlist"
	case "volumes_from":
		return "gets every mount of another container"
	case "ports":
		return "listens on a port of the host"
	case "extra_hosts":
		return "gives a name another address"
	case "post_start", "pre_stop":
		return "runs a hook, which may be root or privileged"
	case "user", "group_add":
		return "runs as another user or group"
	case "image":
		return "runs an image"
	case "mem_limit", "memswap_limit", "pids_limit", "ulimits":
		return "changes a resource limit"
	}
	return "has a setting that agentbox cannot vouch for"
}

func (a *audit) service(owner string, service model) {
	for key, value := range sorted(service) {
		switch {
		case value == nil || value == false || slices.Contains(harmless, key) || strings.HasPrefix(key, "x-"):
		case key == "environment":
			a.bareNames(owner, value)
		case key == "build":
			a.grant(owner, "is built with the host's network, past the allowlist (build: %s)", show(value))
			a.bareNames("the build of "+owner, section(value)["args"])
		default:
			for _, item := range list(value) {
				a.setting(owner, key, item)
			}
		}
	}
}

func (a *audit) setting(owner, key string, item any) {
	text := show(item)
	switch {
	case key == "volumes":
		a.mount(owner, section(item))
	case slices.Contains(limiting, key), key == "network_mode" && text == "none",
		key == "security_opt" && (text == "no-new-privileges" || text == "no-new-privileges:true"):
		a.limits = append(a.limits, fmt.Sprintf("%s is no longer limited by %s: %s", owner, key, text))
	default:
		a.grant(owner, "%s (%s: %s)", meaning(key), key, text)
	}
}

// bareNames finds the entries with no value, which take the host's.
func (a *audit) bareNames(owner string, variables any) {
	for name, value := range sorted(variables) {
		if value == nil {
			a.grant(owner, "gets the host variable %s", name)
		}
	}
	for _, entry := range list(variables) {
		if name, isText := entry.(string); isText && !strings.Contains(name, "=") {
			a.grant(owner, "gets the host variable %s", name)
		}
	}
}

func (a *audit) mount(owner string, mount model) {
	source, target := show(mount["source"]), show(mount["target"])
	access := "can read and write"
	if mount["read_only"] == true {
		access = "can read"
	}
	switch kind := mount["type"]; {
	case kind == types.VolumeTypeVolume || kind == types.VolumeTypeTmpfs:
	case kind != types.VolumeTypeBind:
		a.grant(owner, "has a mount that agentbox cannot vouch for (%s)", show(mount))
	case slices.Contains([]string{"docker.sock", "podman.sock", "containerd.sock"}, path.Base(hostpath.RealPath(source))):
		a.grant(owner, "gets the Docker socket %s, which is full control of the host", source)
	case owner != "service agentbox" && (hostpath.Contains(a.root, source) || hostpath.Contains(source, a.root)):
		a.grant(owner, "can read %s at %s", a.hostPath(source), target)
	case source == a.root && target == a.root:
		a.grant(owner, "%s the project", access)
	case hostpath.Contains(a.root, source) || hostpath.Contains(source, a.root):
		a.grant(owner, "%s %s at %s, where no secret file is hidden and no git guard applies", access, a.hostPath(source), target)
	default:
		a.grant(owner, "%s %s at %s", access, a.hostPath(source), target)
	}
	for key, value := range sorted(mount["bind"]) {
		if key != "create_host_path" {
			a.grant(owner, "mounts %s with %s: %s", source, key, show(value))
		}
	}
}
