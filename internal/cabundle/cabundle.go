// Package cabundle makes a sandbox trust the certificate authorities that the user's machine was told to trust.
package cabundle

import (
	"bytes"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentbox-cli/agentbox/internal/textfile"
)

// hostVariables name the files that curl, Node, Python, Go and git take authorities from.
var hostVariables = []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}

// hostFolders are where Debian and Fedora keep the authorities that an administrator added.
var hostFolders = []string{"/usr/local/share/ca-certificates/*.crt", "/usr/local/share/ca-certificates/*/*.crt", "/etc/pki/ca-trust/source/anchors/*"}

// Host returns the host's extra authorities as PEM. Anything else in their files, such as a key, is left out.
func Host() []byte {
	var files []string
	for _, name := range hostVariables {
		if file := os.Getenv(name); file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, pattern := range hostFolders {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		files = append(files, found...)
	}
	var bundle bytes.Buffer
	seen := map[string]bool{}
	for _, file := range files {
		rest, _ := textfile.ReadFile(file) // the host's own programs skip one that they cannot read
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				_ = pem.Encode(&bundle, &pem.Block{Type: block.Type, Bytes: block.Bytes})
			}
		}
	}
	return bundle.Bytes()
}
