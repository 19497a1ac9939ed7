package egress

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

// repeater sends the Authorization header back, in the way that the path asks for.
func repeater(w http.ResponseWriter, r *http.Request) {
	seen := r.Header.Get("Authorization")
	w.Header().Set("X-Seen", seen)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	switch r.URL.Path {
	case "/error":
		w.WriteHeader(http.StatusUnauthorized)
	case "/gzip":
		w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		packed := gzip.NewWriter(w)
		defer packed.Close()
		fmt.Fprint(packed, seen)
		return
	case "/pieces":
		fmt.Fprint(w, seen[:len(seen)/2])
		_ = http.NewResponseController(w).Flush()
		seen = seen[len(seen)/2:]
	}
	fmt.Fprint(w, seen) //nolint:gosec // Repeating it is the point.
}

func TestRepeatedValueIsConcealed(t *testing.T) {
	w, key := withKey(t, repeater)
	for _, sent := range []string{"Bearer " + key, "Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+key))} {
		for _, path := range []string{"/", "/error", "/gzip", "/pieces"} {
			got := w.get("https://api.bot.test"+path, "Authorization: "+sent, "Accept-Encoding: br, gzip")
			assert.Equal(t, sent, got.header.Get("X-Seen"), path)
			assert.Equal(t, sent, got.body, path)
		}
	}
	head := w.send(w.client(), http.MethodHead, "https://api.bot.test", "", "Authorization: "+key)
	assert.NotEmpty(t, head.header.Get("Content-Length"))

	w.logged(8)
	log, err := os.ReadFile(string(w.log))
	require.NoError(t, err)
	assert.NotContains(t, string(log), realKey)
}

func TestDummyKeyDoesNotAlterOutput(t *testing.T) {
	w, _ := withKey(t, repeater)
	assert.Equal(t, "lmstudio", w.get("https://api.bot.test", "Authorization: "+w.admit("BOT_KEY=lmstudio")["BOT_KEY"]).body)
}

func FuzzReplacingReaderAgreesWithReplaceAll(f *testing.F) {
	fuzztest.Property(f, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.StringMatching("[ab]{0,5}")).Draw(t, "pieces")
		from := rapid.StringMatching("[ab]{1,4}").Draw(t, "from")
		var readers []io.Reader
		for _, piece := range pieces {
			readers = append(readers, strings.NewReader(piece))
		}
		got, err := io.ReadAll(&replacingReader{source: io.MultiReader(readers...), from: []byte(from), to: []byte("<>")})
		require.NoError(t, err)
		require.Equal(t, strings.ReplaceAll(strings.Join(pieces, ""), from, "<>"), string(got))
	})
}
