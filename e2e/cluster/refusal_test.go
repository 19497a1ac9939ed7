//go:build cluster

package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestFailedCreateSaysWhyAndLeavesNothing(t *testing.T) {
	u := newTenant(t)
	registry := harness.Serve(t, http.NotFound)
	missing := fmt.Sprintf("localhost:%d/missing:1", registry.Port)
	for flags, phrases := range map[string][]string{
		"--opt kubeconfig=/nonexistent":            {"no kubeconfig", "/nonexistent"},
		"--opt context=other":                      {`no context "other"`, "mine"},
		"--opt namespace=default":                  {`cannot create resource "jobs"`, "role"},
		"--opt runtime_class=nothing":              {`RuntimeClass "nothing" not found`, "kubectl get runtimeclasses"},
		"--opt schedule_timeout=2 --memory 999999": {"no node can take", "Insufficient memory"},
		"--opt image=localhost/bare:1":             {"cannot load the guest", "option image"},
		"-T " + missing:                            {"cannot get the image", missing},
	} {
		u.sandbox(append([]string{"create"}, strings.Fields(flags)...)...).Fails(phrases...)
	}
	u.kubectl("label", "namespace", u.namespace, "pod-security.kubernetes.io/enforce=baseline")
	u.sandbox("create").Fails("PodSecurity", "NET_ADMIN")
	u.awaitNoObjects()
	assert.Empty(t, u.ProgramSandboxes())
}

func TestNoPodIsMadeWithoutItsPolicy(t *testing.T) {
	u := newTenant(t)
	u.kubectl("patch", "role", "agentbox", "--type=json", `--patch=[{"op": "remove", "path": "/rules/1"}]`)
	u.sandbox("create").Fails(`cannot create resource "networkpolicies"`)
	u.awaitNoObjects()
	assert.NotContains(t, u.only("events", ".reason"), "SuccessfulCreate")
}

func TestKilledCreateLeavesNothing(t *testing.T) {
	u := newTenant(t)
	creating := u.Start("sandbox", "create", "--memory", "999999")
	harness.Eventually(t, "a notice", func() bool { return strings.Contains(creating.Stderr(), "Insufficient memory") })
	creating.Signal(syscall.SIGKILL)
	u.awaitNoObjects()
}
