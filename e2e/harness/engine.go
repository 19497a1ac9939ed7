package harness

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// DockerHost is the address of the engine, as the docker command of whoever runs the tests finds it.
var DockerHost = sync.OnceValue(func() string {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return host
	}
	host, _ := exec.Command("docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output()
	return strings.TrimSpace(string(host))
})

// Docker asks the engine through the docker command, which shares no code path with agentbox. It returns trimmed stdout.
func Docker(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("docker", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	// Podman fails at these if any container or image is removed meanwhile.
	repeatable := slices.Contains([]string{"ps", "images", "image", "inspect", "info", "rmi", "tag", "volume"}, args[0])
	for tries := 0; err != nil && repeatable && tries < 5; tries++ {
		out, err = exec.Command("docker", args...).Output()
	}
	require.NoError(t, err, "docker %s: %s", strings.Join(args, " "), &stderr)
	return strings.TrimSpace(string(out))
}

// IsPodman reports whether Podman serves the API.
func IsPodman(t testing.TB) bool {
	t.Helper()
	return strings.Contains(Docker(t, "version", "--format", "{{json .Server.Components}}"), "Podman")
}

// IsRootless reports whether the engine runs as a user. Podman 4 shows that only by where it keeps its data.
func IsRootless(t testing.TB) bool {
	t.Helper()
	info := Docker(t, "info", "--format", "{{.SecurityOptions}} {{.DockerRootDir}}")
	return strings.Contains(info, "name=rootless") || strings.Contains(info, "/.local/share/")
}

// UIDInside is the uid of the user's commands in a sandbox.
func (p *Project) UIDInside() int {
	p.t.Helper()
	if IsRootless(p.t) {
		return 0
	}
	return p.User.UID
}

// HasCgroups reports whether the engine can limit and pause a container.
func HasCgroups(t testing.TB) bool {
	t.Helper()
	return !IsRootless(t) || Docker(t, "info", "--format", "{{.CgroupVersion}} {{.CgroupDriver}}") == "2 systemd"
}

func (p *Project) labelFilter() string { return "--filter=label=agentbox.project=" + p.ID() }

// Containers lists the full ids of the project's containers, in any state, newest first.
func (p *Project) Containers() []string {
	p.t.Helper()
	return strings.Fields(Docker(p.t, "ps", "--all", "--quiet", "--no-trunc", p.labelFilter()))
}

// Volumes lists the names of the project's volumes.
func (p *Project) Volumes() []string {
	p.t.Helper()
	return strings.Fields(Docker(p.t, "volume", "ls", "--quiet", p.labelFilter()))
}

// Networks lists the ids of the project's networks.
func (p *Project) Networks() []string {
	p.t.Helper()
	return strings.Fields(Docker(p.t, "network", "ls", "--quiet", p.labelFilter()))
}

// Inspect applies a `docker inspect` format, such as {{json .Mounts}}, to the project's newest container.
func (p *Project) Inspect(format string) string {
	p.t.Helper()
	containers := p.Containers()
	require.NotEmpty(p.t, containers, "the project has no container")
	return Docker(p.t, "inspect", "--format", format, containers[0])
}

// WaitGone waits until the project has no container. Removal goes on after `run` has returned.
func (p *Project) WaitGone() {
	p.t.Helper()
	Eventually(p.t, "the project's containers are gone", func() bool { return len(p.Containers()) == 0 })
}

// Sandbox is one entry of `agentbox ps --json`.
type Sandbox struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Project    string `json:"project"`
	Image      string `json:"image"`
	Sessions   int    `json:"sessions"`
	Supervisor int    `json:"supervisor_pid"`
}

// Sandboxes lists the running sandboxes of all the user's projects.
func (p *Project) Sandboxes() []Sandbox {
	p.t.Helper()
	var sandboxes []Sandbox
	require.NoError(p.t, json.Unmarshal([]byte(p.Agentbox("ps", "--json").OK()), &sandboxes))
	return sandboxes
}

// removeSandboxes ends the project's supervisors and removes its containers, networks and volumes. Images are shared, and stay.
func (p *Project) removeSandboxes() {
	if sockets, _ := filepath.Glob(p.Path("~/.agentbox/run/" + p.ID() + "/*.sock")); len(sockets) > 0 {
		var sandboxes []Sandbox
		_ = json.Unmarshal([]byte(p.In(p.Scratch).Agentbox("ps", "--json").Stdout), &sandboxes)
		for _, sandbox := range sandboxes {
			if sandbox.Project == p.Dir && sandbox.Supervisor > 1 {
				_ = syscall.Kill(-sandbox.Supervisor, syscall.SIGKILL) // with its heir
			}
		}
	}
	Eventually(p.t, "the project's containers and volumes are removed", func() bool {
		// Either removal fails while the engine is at it already, hence the next round.
		if containers := p.Containers(); len(containers) > 0 {
			_ = exec.Command("docker", append([]string{"rm", "--force", "--volumes"}, containers...)...).Run()
			return false
		}
		if networks := p.Networks(); len(networks) > 0 {
			_ = exec.Command("docker", append([]string{"network", "rm"}, networks...)...).Run()
			return false
		}
		volumes := p.Volumes()
		return len(volumes) == 0 || exec.Command("docker", append([]string{"volume", "rm"}, volumes...)...).Run() == nil
	})
}
