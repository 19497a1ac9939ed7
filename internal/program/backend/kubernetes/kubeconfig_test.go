package kubernetes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func kubeconfig(t *testing.T, server string) string {
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `
current-context: one
contexts: [{name: one, context: {cluster: c, user: u, namespace: mine}}, {name: two, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: u, user: {token: canary}}]
`, server), 0o600))
	return path
}

func TestPinNamesWhatTheShellChose(t *testing.T) {
	path := kubeconfig(t, "https://cluster.invalid")
	t.Chdir(filepath.Dir(path))
	t.Setenv("KUBECONFIG", "config")
	pinned, err := pin(nil)
	require.NoError(t, err)
	assert.Equal(t, provider.Options{"kubeconfig": path, "context": "one", "namespace": "mine"}, pinned)

	pinned, err = pin(provider.Options{"context": "two"})
	require.NoError(t, err)
	assert.Equal(t, "default", pinned["namespace"])

	_, err = pin(provider.Options{"namespace": "../other"})
	assert.ErrorContains(t, err, "cannot be a namespace")
}

func TestTokenFollowsNoRedirect(t *testing.T) {
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	api := httptest.NewTLSServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer api.Close()
	reached, err := reach(provider.Host{Options: provider.Options{"kubeconfig": kubeconfig(t, api.URL)}})
	require.NoError(t, err)

	_, err = reached.Status(t.Context(), "id")
	assert.Equal(t, provider.CodeConnection, provider.Classify(err).Code)
	_, err = reached.connect(t.Context(), command{pod: "pod", argv: []string{"true"}})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "canary")
}
