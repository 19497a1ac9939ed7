package release_test

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

// registry points the real npm at a server that has these versions of the package "tool",
// the first as its latest. The same server has 1.0.0 as a direct download.
func registry(t *testing.T, versions ...string) (*releasetest.Server, release.Source) {
	server := releasetest.NewServer(t)
	server.Publish(t, "tool", "1.0.0")
	manifests, published := map[string]any{}, map[string]time.Time{}
	for _, version := range versions {
		archive := releasetest.Archive(t, map[string]string{"package/package.json": "{}", "package/vendor/x/tool": version})
		sum := sha512.Sum512([]byte(archive))
		server.Put("/npm/"+version+".tgz", archive)
		published[version] = time.Now().UTC()
		manifests[version] = map[string]any{"name": "tool", "version": version, "dist": map[string]string{
			"tarball": server.URL + "/npm/" + version + ".tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		}}
	}
	document, err := json.Marshal(map[string]any{"name": "tool", "dist-tags": map[string]string{"latest": versions[0]}, "versions": manifests, "time": published})
	require.NoError(t, err)
	server.Put("/npm/tool", string(document))

	t.Setenv("HOME", t.TempDir())
	for _, registry := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"} {
		t.Setenv(registry, server.URL+"/npm/")
	}
	t.Setenv("npm_config_cache", t.TempDir())
	t.Setenv("npm_config_noproxy", "127.0.0.1")
	source := server.Source("tool")
	source.NPM = &release.NPM{Package: "tool", Layout: release.Layout{Executable: []string{"vendor/*/tool"}}}
	return server, source
}

func TestNPM(t *testing.T) {
	_, source := registry(t, "1.0.0", "0.9.0", "1.0.0-linux-x64")
	// A sandbox can write the project's .npmrc.
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("package.json", []byte("{}"), 0o644))
	require.NoError(t, os.WriteFile(".npmrc", []byte("offline=true\n"), 0o644))

	latest, err := release.Client{}.Latest(t.Context(), source)
	require.NoError(t, err)
	assert.Equal(t, "1.0.0", latest)
	versions, err := release.Client{}.Versions(t.Context(), source)
	require.NoError(t, err)
	assert.Equal(t, []string{"1.0.0", "0.9.0"}, versions)
	dir, build, err := fetch(t, source)
	require.NoError(t, err)
	assert.Equal(t, release.Build{Executable: "vendor/x/tool", Channel: "npm", Verified: true}, build)
	assert.FileExists(t, filepath.Join(dir, "package.json"))
}

func TestAVersionThatNPMLacksComesDirect(t *testing.T) {
	_, source := registry(t, "2.0.0")
	_, build, err := fetch(t, source)
	require.NoError(t, err)
	assert.Equal(t, "direct", build.Channel)
}

func TestACorruptNPMDownloadIsFinal(t *testing.T) {
	server, source := registry(t, "1.0.0")
	server.Put("/npm/1.0.0.tgz", releasetest.Archive(t, map[string]string{"package/vendor/x/tool": "changed"}))
	_, _, err := fetch(t, source)
	require.ErrorContains(t, err, "does not match the maker's checksum")
}

func TestNPMsAgeLimitIsNotBypassed(t *testing.T) {
	_, source := registry(t, "1.0.0")
	t.Setenv("npm_config_before", "2020-01-01")
	_, _, err := fetch(t, source)
	require.ErrorContains(t, err, "min-release-age")
}
