// Package cabundle makes a sandbox trust the certificate authorities that the user's machine was told to trust.
package cabundle

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/lib/statcache"
	"github.com/agentbox-cli/agentbox/internal/lib/textfile"
	"github.com/agentbox-cli/agentbox/internal/state"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

const (
	systemBundle = "/etc/ssl/certs/ca-certificates.crt"
	// extraBundle is where update-ca-certificates looks, so that installing a package keeps it.
	extraBundle = "/usr/local/share/ca-certificates/agentbox.crt"
)

// Variables are for the programs that bring a list of their own instead of reading the system's.
func Variables() []string {
	return []string{"NODE_EXTRA_CA_CERTS=" + extraBundle, "SSL_CERT_FILE=" + systemBundle, "REQUESTS_CA_BUNDLE=" + systemBundle}
}

// Files make a sandbox trust more authorities, given as PEM.
func Files(authorities ...[]byte) []wire.File {
	extra := slices.Concat(authorities...)
	return []wire.File{{Path: extraBundle, Data: extra}, {Path: systemBundle, Data: extra, Append: true}}
}

// Instructions make an image trust the authorities in a file of the build context.
func Instructions(file string) string {
	// An image may have no bundle, or a user who cannot write it.
	return fmt.Sprintf("COPY %s %s\nRUN cat %[2]s >> %s || true\nENV %s\n", file, extraBundle, systemBundle, strings.Join(Variables(), " "))
}

// Host returns the host's extra authorities as PEM.
func Host() []byte { return collect(hostFiles(), nil) }

// MissingFrom is Host without those that an image has, since a company's bundle often holds all
// the public ones too. run executes a script in the image, and only when something changed.
func MissingFrom(st state.Dir, image string, run func(script string) ([]byte, error)) []byte {
	files := hostFiles()
	if len(files) == 0 {
		return nil
	}
	cache, key := st.Cache("authorities", fmt.Sprintf("%.100x.json", image)), image+"\n"+strings.Join(files, "\n")
	if missing, ok := statcache.Load[[]byte](cache, key); ok {
		return missing
	}
	sources := statcache.Sources{}
	sources.Add(files...)
	present, _ := run("cat " + systemBundle) // if it cannot be read, all count as missing
	missing := collect(files, present)
	_ = statcache.Store(cache, key, sources, missing) // a cache that cannot be written only costs time
	return missing
}

var hostVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}

// hostFiles are those that the usual variables name, and those that an administrator added on Debian or Fedora.
func hostFiles() []string {
	var files []string
	for _, name := range hostVariables {
		if file := os.Getenv(name); file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, pattern := range []string{"/usr/local/share/ca-certificates/*.crt", "/usr/local/share/ca-certificates/*/*.crt", "/etc/pki/ca-trust/source/anchors/*"} {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		files = append(files, found...)
	}
	return files
}

// collect returns each certificate once, unless it is in except. Anything else in the files, such as a key, is left out.
func collect(files []string, except []byte) []byte {
	var bundle bytes.Buffer
	seen := map[string]bool{}
	add := func(text []byte) {
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				_ = pem.Encode(&bundle, &pem.Block{Type: block.Type, Bytes: block.Bytes})
			}
		}
	}
	add(except)
	bundle.Reset()
	for _, file := range files {
		text, _ := textfile.ReadFile(file) // the host's own programs also skip one that they cannot read
		add(text)
	}
	return bundle.Bytes()
}
