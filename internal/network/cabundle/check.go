package cabundle

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"time"
)

// Check counts the host's extra authorities. It fails if a variable names a file that gives none, which Host passes over.
func Check(now time.Time) (int, error) {
	for _, name := range hostVariables {
		file := os.Getenv(name)
		if file == "" {
			continue
		}
		if _, err := os.Stat(file); err != nil {
			return 0, fmt.Errorf("%s names a file that cannot be read: %w; correct or unset the variable", name, err)
		}
		if !hasCurrent(collect([]string{file}, nil), now) {
			return 0, fmt.Errorf("%s names %s, which holds no readable certificate that is still valid; get the current one in PEM form, or unset the variable", name, file)
		}
	}
	return bytes.Count(Host(), []byte("-----BEGIN ")), nil
}

func hasCurrent(bundle []byte, now time.Time) bool {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && now.Before(certificate.NotAfter) {
			return true
		}
	}
	return false
}
