package cabundle

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCollectTakesNewCertificatesOnceAndNoKey(t *testing.T) {
	block := func(kind, content string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(content)}))
	}
	company, public := block("CERTIFICATE", "company"), block("CERTIFICATE", "public")
	file := filepath.Join(t.TempDir(), "bundle.pem")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+company+block("PRIVATE KEY", "key")+public), 0o600))

	assert.Equal(t, company, string(collect([]string{file, file + ".missing", file}, []byte(public))))
}
