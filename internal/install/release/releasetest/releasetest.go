// Package releasetest stands in for the makers' servers in tests.
package releasetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/install/release"
)

// Server is a loopback server whose pages a test sets. Other paths give 404.
type Server struct {
	URL   string
	pages sync.Map
}

// NewServer starts a server that lasts for the test.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := s.pages.Load(r.URL.Path)
		if handler, ok := page.(http.HandlerFunc); ok {
			handler(w, r)
			return
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Handle sets a path's handler.
func (s *Server) Handle(path string, handler http.HandlerFunc) { s.pages.Store(path, handler) }

// Put sets a path's content.
func (s *Server) Put(path, content string) {
	s.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content)
	})
}

// Release publishes files under a tag as GitHub does, below the path releases, and makes it the latest.
func (s *Server) Release(releases, tag string, files map[string]string) {
	for name, content := range files {
		s.Put(releases+"/download/"+tag+"/"+name, content)
	}
	s.Put(releases+"/tag/"+tag, "<html>")
	s.Handle(releases+"/latest", http.RedirectHandler("tag/"+tag, http.StatusFound).ServeHTTP)
}

// Publish releases a version of a program: a shell script that prints its name and version, then copies its input.
func (s *Server) Publish(t testing.TB, name, version string) {
	t.Helper()
	archive := Archive(t, map[string]string{name: fmt.Sprintf("#!/bin/sh\necho %s %s\nexec cat\n", name, version)})
	s.Release("/"+name, "v"+version, map[string]string{
		"amd64.tar.gz": archive, "arm64.tar.gz": archive, "sums": Sums("amd64.tar.gz", archive) + Sums("arm64.tar.gz", archive),
	})
}

// Source describes what Publish serves.
func (s *Server) Source(name string) release.Source {
	return release.Source{Direct: &release.Direct{
		URL: s.URL + "/" + name + "/download/v{version}/{arch}.tar.gz", Checksums: "sums",
		Layout: release.Layout{Arch: map[string]string{"amd64": "amd64"}, Executable: []string{name}},
	}}
}

// RoundTrip serves https://HOST/PATH from the page /HOST/PATH, so that a client with
// this Transport can use the makers' real addresses and reach only this server.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	local := request.Clone(request.Context())
	local.URL.Path = "/" + request.URL.Host + request.URL.Path
	local.URL.Scheme, local.URL.Host = "http", strings.TrimPrefix(s.URL, "http://")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(local)
	if err == nil {
		response.Request = request
		if location, ok := strings.CutPrefix(response.Header.Get("Location"), "/"+request.URL.Host); ok {
			response.Header.Set("Location", location)
		}
	}
	return response, err
}

// Sum is content's SHA-256.
func Sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// Sums is the line that sha256sum prints for a file.
func Sums(name, content string) string { return Sum(content) + "  " + name + "\n" }

// Archive is a .tar.gz of executable files, by path, followed by extra entries that have no content.
func Archive(t testing.TB, files map[string]string, extra ...tar.Header) string {
	t.Helper()
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	require.NoError(t, err)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		require.NoError(t, err)
	}
	for _, header := range extra {
		require.NoError(t, archive.WriteHeader(&header))
	}
	_ = archive.Close() // fails, as it should, after an entry that claims a size
	require.NoError(t, zipped.Close())
	return packed.String()
}

// Silent is a release.Progress that shows nothing.
type Silent struct{}

// Step implements release.Progress.
func (Silent) Step(string, int64) io.Writer { return io.Discard }
