package opensandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func FuzzOutputIsWholeHoweverItIsCut(f *testing.F) {
	const mark = "\x1eMARK"
	fuzztest.Property(f, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"\x1e", "\x1eMAR", "M", "7", "\n"})).Draw(t, "output"), "")
		stream, got := marked{mark: []byte(mark)}, ""
		for piece := range slices.Chunk(fmt.Appendf(nil, "%s%s%010dlater", output, mark, 42), rapid.IntRange(1, 20).Draw(t, "size")) {
			data, number, found := stream.next(piece)
			if got += string(data); found {
				require.Equal(t, []any{output, 42}, []any{got, number})
				return
			}
		}
		t.Fatal("the mark was not found")
	})
}

func TestKeyTravelsInTheClearOnlyOnThisMachineOrIfAsked(t *testing.T) {
	for given, want := range map[[2]string]string{
		{"localhost:8080"}:                    "http://localhost:8080/v1",
		{"[::1]:8080"}:                        "http://[::1]:8080/v1",
		{"box.example.com"}:                   "https://box.example.com/v1",
		{"box.example.com", "http"}:           "http://box.example.com/v1",
		{"https://example.com/a/v1/", "http"}: "https://example.com/a/v1",
	} {
		api, err := address(given[0], given[1])
		require.NoError(t, err)
		assert.Equal(t, want, api.String())
	}
	for _, wrong := range []string{"", "ftp://example.com", "me:hush@example.com", "example.com?key=1"} {
		_, err := address(wrong, "")
		assert.ErrorContains(t, err, "no address")
	}
}

func TestOrderCarriesLimitsAndOffline(t *testing.T) {
	order := (&server{image: "mine"}).order(provider.CreateRequest{Template: "base", Timeout: 90500 * time.Millisecond, CPUs: 0.5, MemoryMB: 256, Offline: true})
	assert.Equal(t, []any{"mine", 91, "500m", "256Mi", "deny"},
		[]any{order.Image.URI, *order.Timeout, order.ResourceLimits["cpu"], order.ResourceLimits["memory"], order.NetworkPolicy.DefaultAction})
}

func TestAnswersWithoutEndAreRefused(t *testing.T) {
	for phrase, answer := range map[string]http.HandlerFunc{
		"more than": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"pagination":{"hasNextPage":true}}`) },
		"too large": func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat(" ", 1<<20))
			}
		},
	} {
		mock := httptest.NewServer(answer)
		opened, err := open(t.Context(), provider.Host{Options: provider.Options{"domain": mock.URL}})
		require.NoError(t, err)
		_, err = opened.List(t.Context())
		assert.ErrorContains(t, err, phrase)
		mock.Close()
	}
}
