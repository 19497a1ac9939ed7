package ports

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPublishedIn(t *testing.T) {
	const file = `
x-cache: &cache
  ports: [{target: 6379, published: 6380}, {target: 53, published: "53", protocol: udp}]
services:
  db:
    environment: {PASSWORD: "${PASSWORD:?}"}
    ports: ["127.0.0.1:${DB_PORT:-5433}:5432", 9000, "${UNSET}:1", "7000-7005:80"]
  cache: {<<: *cache}
  bare:
`
	for name, text := range map[string]string{"clean": file, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")} {
		root := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(root, "docker-compose.yml"), []byte(text), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(root, "compose.override.yaml"), []byte(`services: {mail: {ports: ["25-26:25-26", "5433:1"]}}`), 0o600))
		assert.Equal(t, []Published{{25, "mail"}, {26, "mail"}, {5433, "db"}, {6380, "cache"}}, PublishedIn(root), name)
	}
}

func TestPublishedIgnoresWhatItCannotRead(t *testing.T) {
	nested := "a0: &a0 [x, x]\n"
	for i := range 40 {
		nested += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, text := range []string{"", "services: [", "services: 3", nested + "services: {db: {ports: [*a40]}}"} {
		assert.Empty(t, published([]byte(text)))
	}
}

func TestPublishedInReadsTheFilesThatComposeWould(t *testing.T) {
	for _, names := range [][]string{cli.DefaultFileNames, cli.DefaultOverrideFileNames} {
		root := t.TempDir()
		for _, name := range slices.Backward(names) { // each outranks those before it
			require.NoError(t, os.WriteFile(filepath.Join(root, name), fmt.Appendf(nil, `services: {%s: {ports: ["80:80"]}}`, name), 0o600))
			assert.Equal(t, []Published{{80, name}}, PublishedIn(root))
		}
	}
}
