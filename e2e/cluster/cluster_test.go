//go:build cluster

// Package cluster tests the provider kubernetes on the cluster of scripts/cluster.sh.
package cluster

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// tenant is a user with no Docker, whose only rights are the documented role in a namespace of their own.
type tenant struct {
	*harness.Project
	t         *testing.T
	namespace string
}

func newTenant(t *testing.T) tenant {
	t.Parallel()
	u := tenant{t: t, namespace: "test-" + strings.ToLower(rand.Text())}
	require.Equal(t, "test", u.kubectl("config", "current-context"), "run this through `make test-cluster`")
	u.kubectl("create", "namespace", u.namespace)
	t.Cleanup(func() { u.kubectl("delete", "namespace", u.namespace, "--wait=false") })

	page, err := os.ReadFile(filepath.Join(harness.Checkout(t), "docs", "providers", "kubernetes.md"))
	require.NoError(t, err)
	_, role, _ := strings.Cut(string(page), "```yaml\n")
	role, _, _ = strings.Cut(role, "```")
	u.apply(role)
	u.kubectl("create", "serviceaccount", "user")
	u.kubectl("create", "rolebinding", "user", "--role=agentbox", "--serviceaccount="+u.namespace+":user")

	authority, err := os.ReadFile(u.kubectl("config", "view", "--flatten=false", "-o", "jsonpath={.clusters[0].cluster.certificate-authority}"))
	require.NoError(t, err)
	// Small sandboxes, so that all tests fit on the node at once.
	u.Project = harness.New(t).WithEnv("DOCKER_HOST=unix:///nonexistent", "AGENTBOX_PROVIDER=kubernetes",
		"AGENTBOX_PROVIDER_KUBERNETES__CPUS=0.5", "AGENTBOX_PROVIDER_KUBERNETES__MEMORY_MB=256")
	u.Write("~/.kube/config", fmt.Sprintf(`
current-context: mine
contexts: [{name: mine, context: {cluster: test, user: user, namespace: %s}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: user, user: {token: %s}}]
`, u.namespace, u.kubectl("config", "view", "-o", "jsonpath={.clusters[0].cluster.server}"),
		base64.StdEncoding.EncodeToString(authority), u.kubectl("create", "token", "user")))
	t.Cleanup(func() { u.Agentbox("sandbox", "kill", "--all", "--yes") })
	return u
}

// kubectl acts as the administrator, in the tenant's namespace.
func (u tenant) kubectl(args ...string) string { return u.kubectlWith("", args...) }

func (u tenant) apply(manifest string) { u.kubectlWith(manifest, "create", "--filename=-") }

func (u tenant) kubectlWith(stdin string, args ...string) string {
	u.t.Helper()
	var stderr strings.Builder
	command := exec.Command("kubectl", append([]string{"--namespace", u.namespace}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	output, err := command.Output()
	require.NoError(u.t, err, "kubectl %s: %s", args, &stderr)
	return strings.TrimSpace(string(output))
}

func (u tenant) only(kind, path string) string {
	return u.kubectl("get", kind, "-o", "jsonpath={.items[*]"+path+"}")
}

func (u tenant) sandbox(args ...string) harness.Result {
	return u.Agentbox(append([]string{"sandbox"}, args...)...)
}

func (u tenant) sh(id, script string) string {
	u.t.Helper()
	return u.sandbox("exec", id, "--", "bash", "-ec", script).OK()
}

func (u tenant) awaitNoObjects() {
	u.t.Helper()
	harness.Eventually(u.t, "an empty namespace", func() bool { return u.kubectl("get", "jobs,pods,networkpolicies", "-o", "name") == "" })
}

// processOf finds the one process that has this argument, and name in its command line or its cgroup.
func (u tenant) processOf(argument, name string) (pid int) {
	u.t.Helper()
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	found := slices.DeleteFunc(dirs, func(dir string) bool {
		line, _ := os.ReadFile(dir + "/cmdline")
		cgroup, _ := os.ReadFile(dir + "/cgroup")
		return !slices.Contains(strings.Split(string(line), "\x00"), argument) || !strings.Contains(string(line)+string(cgroup), name)
	})
	require.Len(u.t, found, 1)
	_, err := fmt.Sscanf(found[0], "/proc/%d", &pid)
	require.NoError(u.t, err)
	return pid
}
