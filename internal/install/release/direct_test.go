package release_test

import (
	"archive/tar"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/install/release"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

const (
	archivePath = "/tool/download/v1.0.0/amd64.tar.gz"
	sumsPath    = "/tool/download/v1.0.0/sums"
)

// fetch unpacks version 1.0.0 into a folder that is alone in its parent.
func fetch(t *testing.T, source release.Source) (dir string, build release.Build, err error) {
	dir = filepath.Join(t.TempDir(), "new")
	build, err = release.Client{}.Fetch(t.Context(), source, release.Target{Version: "1.0.0", Arch: "amd64"}, dir, releasetest.Silent{})
	return dir, build, err
}

func serve(t *testing.T, archive string) *releasetest.Server {
	server := releasetest.NewServer(t)
	server.Put(archivePath, archive)
	server.Put(sumsPath, releasetest.Sums("amd64.tar.gz", archive))
	return server
}

func TestNothingUncheckedIsUnpacked(t *testing.T) {
	for name, c := range map[string]struct{ path, content, want string }{
		"another archive":    {archivePath, "other", "does not match the maker's checksum"},
		"no line for it":     {sumsPath, releasetest.Sums("arm64.tar.gz", ""), "has no checksum for amd64.tar.gz"},
		"a proxy's own page": {sumsPath, "<html>Log in</html>", "has no checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, releasetest.Archive(t, map[string]string{"tool": "x"}))
			server.Put(c.path, c.content)
			dir, _, err := fetch(t, server.Source("tool"))
			require.ErrorContains(t, err, c.want)
			left, _ := os.ReadDir(filepath.Dir(dir))
			assert.Empty(t, left)
		})
	}
}

func TestAFailedTransferStartsAgain(t *testing.T) {
	t.Parallel()
	archive := releasetest.Archive(t, map[string]string{"tool": "whole"})
	server := serve(t, archive)
	var tries atomic.Int32
	server.Handle(archivePath, func(w http.ResponseWriter, _ *http.Request) {
		switch tries.Add(1) {
		case 1:
			w.WriteHeader(http.StatusBadGateway)
		case 2:
			w.Header().Set("Content-Length", fmt.Sprint(len(archive)))
			fmt.Fprint(w, archive[:20])
		default:
			w.Header().Set("Content-Encoding", "gzip") // as some servers label a .tar.gz
			fmt.Fprint(w, archive)
		}
	})
	_, build, err := fetch(t, server.Source("tool"))
	require.NoError(t, err)
	assert.Equal(t, release.Build{Executable: "tool", Channel: "direct", Verified: true}, build)
	assert.EqualValues(t, 3, tries.Load())
}

func TestAnOversizedDownloadIsRefusedAtOnce(t *testing.T) {
	server := serve(t, "")
	server.Handle(archivePath, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9000000000") })
	_, _, err := fetch(t, server.Source("tool"))
	require.ErrorContains(t, err, "larger than the limit")
}

func TestUnsafeArchivesAreRefused(t *testing.T) {
	link := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	for name, entries := range map[string][]tar.Header{
		"parent":         {{Name: "../out"}},
		"absolute":       {{Name: "/out"}},
		"absolute link":  {link("a", "/etc")},
		"link out":       {link("a", "../out")},
		"chain of links": {link("a", "."), link("a/b", ".."), {Name: "b/out"}},
		"hard link out":  {{Typeflag: tar.TypeLink, Name: "a", Linkname: "../out"}},
		"device":         {{Typeflag: tar.TypeChar, Name: "a"}},
		"too large":      {{Name: "a", Size: 5 << 30}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, _, err := fetch(t, serve(t, releasetest.Archive(t, map[string]string{"tool": "x"}, entries...)).Source("tool"))
			require.ErrorContains(t, err, "cannot unpack")
			assert.NoFileExists(t, filepath.Join(dir, "../out"))
		})
	}
}

func TestInnerLinksAreKeptAndSpecialModesAreNot(t *testing.T) {
	dir, _, err := fetch(t, serve(t, releasetest.Archive(t, map[string]string{"tool": "x"},
		tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/soft", Linkname: "../tool"},
		tar.Header{Typeflag: tar.TypeLink, Name: "hard", Linkname: "tool"},
		tar.Header{Name: "setuid", Mode: 0o4777},
	)).Source("tool"))
	require.NoError(t, err)
	for _, name := range []string{"bin/soft", "hard"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, "x", string(content))
	}
	info, err := os.Stat(filepath.Join(dir, "setuid"))
	require.NoError(t, err)
	assert.Zero(t, info.Mode()&^0o755)
}

func TestADamagedArchiveFailsWithoutAChecksumToo(t *testing.T) {
	archive := []byte(releasetest.Archive(t, map[string]string{"tool": "x"}))
	archive[len(archive)-6] ^= 1 // in gzip's own sum
	source := serve(t, string(archive)).Source("tool")
	source.Direct.Checksums = ""
	_, _, err := fetch(t, source)
	require.ErrorContains(t, err, "invalid checksum")
}

func TestGitHubRateLimit(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("GH_TOKEN", "")
	server := releasetest.NewServer(t)
	server.Handle("/api.github.com/repos/o/r/releases", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" {
			w.Header().Set("X-Ratelimit-Remaining", "0")
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `[{"tag_name": "rust-v1.9.0"}, {"tag_name": "rust-v2.0.0", "prerelease": true}, {"tag_name": "sdk-v3"}, {"tag_name": "rust-v1.10.0"}]`)
	})
	server.Handle("/github.com/o/r/releases/latest", func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"), "only the API gets the token")
		fmt.Fprintln(w, "rust-v1.10.0")
	})
	client := release.Client{Transport: server}
	source := release.Source{Direct: &release.Direct{URL: "https://github.com/o/r/releases/download/rust-v{version}/a.tar.gz"}}

	_, err := client.Versions(t.Context(), source)
	require.ErrorContains(t, err, "set GITHUB_TOKEN")

	t.Setenv("GITHUB_TOKEN", "token")
	versions, err := client.Versions(t.Context(), source)
	require.NoError(t, err)
	assert.Equal(t, []string{"1.10.0", "1.9.0"}, versions)
	latest, err := client.Latest(t.Context(), source)
	require.NoError(t, err)
	assert.Equal(t, "1.10.0", latest)
}

func TestARedirectMayNotLeaveHTTPS(t *testing.T) {
	server := releasetest.NewServer(t)
	server.Handle("/maker.test/latest", http.RedirectHandler("http://maker.test/plain", http.StatusFound).ServeHTTP)
	server.Put("/maker.test/plain", "1.0.0")
	_, err := release.Client{Transport: server}.Latest(t.Context(), release.Source{Direct: &release.Direct{Latest: "https://maker.test/latest"}})
	require.ErrorContains(t, err, "away from HTTPS")
}

func TestAVersionIsOnePlainPathElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version, err := release.ParseVersion(rapid.StringMatching(`[v01a./ @?%\\\n-]{0,8}`).Draw(t, "typed"))
		if err == nil {
			require.Regexp(t, `^[0-9][0-9a-z.-]*$`, version)
			require.True(t, filepath.IsLocal(version))
		}
	})
}

func TestValidateNamesEveryFault(t *testing.T) {
	err := release.Source{NPM: &release.NPM{}, Direct: &release.Direct{URL: "file:///x", LatestPattern: "("}}.Validate()
	require.Error(t, err)
	assert.Len(t, strings.Split(err.Error(), "\n"), 5)
}

func TestARepositoryWithNoStableReleaseSaysSo(t *testing.T) {
	server := releasetest.NewServer(t)
	server.Put("/tool/releases", "<html>")
	server.Handle("/tool/releases/latest", http.RedirectHandler("/tool/releases", http.StatusFound).ServeHTTP)
	_, err := release.Client{}.Latest(t.Context(), server.Source("tool/releases"))
	assert.ErrorIs(t, err, release.ErrNotPublished)
	assert.ErrorContains(t, err, "name a version")
}
