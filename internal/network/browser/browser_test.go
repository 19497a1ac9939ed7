package browser

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var hosts = []string{"login.example.com"}

func returningTo(target string) string {
	return "https://login.example.com/authorize?scope=a+b&redirect_uri=" + url.QueryEscape(target)
}

func TestVetAccepts(t *testing.T) {
	for text, callback := range map[string]Callback{
		"https://LOGIN.example.com:443/device":        {},
		returningTo("https://login.example.com/code"): {},
		returningTo("http://localhost:1455/auth/cb"):  {1455, "/auth/cb"},
		returningTo("http://127.0.0.1:1024"):          {1024, "/"},
		returningTo("http://[::1]:65535/"):            {65535, "/"},
	} {
		login, err := Vet(text, hosts)
		require.NoError(t, err, text)
		assert.Equal(t, callback, login.Callback, text)
	}
}

func TestVetRefuses(t *testing.T) {
	for _, text := range []string{
		"", "--help", "/etc/passwd", "file://login.example.com/x", "http://login.example.com/", "https:login.example.com",
		"https://example.com/", "https://login.example.com.example.org/", "https://login.example.com:8443/",
		"https://login.example.com@example.org/", "https://me@login.example.com/", `https://example.org\.login.example.com/`,
		`https://login.example.com\@example.org/`, "https://example.org#@login.example.com/", " https://login.example.com/",
		"https://login.example.com/$(id)", "https://login.example.com/a b", `https://login.example.com/"`, "https://login.example.com/\n",
		"https://login.example.com/" + strings.Repeat("a", MaxURL),
		returningTo("http://localhost/"), returningTo("http://localhost:631/"), returningTo("http://localhost:65536/"),
		returningTo("https://localhost:1455/"), returningTo("http://127.1:1455/"), returningTo("http://app.localhost:1455/"),
		returningTo("http://localhost:1455@example.org/"), returningTo("https://example.org/"), returningTo("vscode://x"),
		returningTo("http://localhost:1455/") + "&redirect_uri=http://localhost:3000/",
	} {
		_, err := Vet(text, hosts)
		assert.Error(t, err, text)
	}
}

func TestOpenersKeepTheURLOneArgument(t *testing.T) {
	usual := map[string]string{"darwin": "open", "linux": "xdg-open"}[runtime.GOOS]
	assert.Equal(t, [][]string{{"my browser", "--tab", "U&V"}, {"other", "U&V", "--new"}, {usual, "U&V"}},
		openers([]string{"BROWSER='my browser' --tab::other %s --new:sh -c 'x %s'"}, "U&V"))
}

// relayTo starts a relay to a handler that stands in for the agent.
func relayTo(t *testing.T, handler http.HandlerFunc) (relays *Relays, login Login, base string) {
	agent := httptest.NewServer(handler)
	t.Cleanup(agent.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	base = "http://" + free.Addr().String()
	login, err = Vet(returningTo(base+"/callback"), hosts)
	require.NoError(t, err)
	relays = &Relays{Connect: func(context.Context, uint16) (net.Conn, error) {
		return net.Dial("tcp", agent.Listener.Addr().String())
	}}
	t.Cleanup(relays.Close)
	require.NoError(t, relays.Start(login))
	return relays, login, base
}

type page struct {
	status int
	header http.Header
	body   string
}

func fetch(t *testing.T, method, url, host string) page {
	request, err := http.NewRequest(method, url, nil)
	require.NoError(t, err)
	request.Host = host
	request.Header.Set("Cookie", "session=of-a-dev-server")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return page{response.StatusCode, response.Header, string(body)}
}

func TestRelayPassesOnlyTheCallback(t *testing.T) {
	_, _, base := relayTo(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=planted")
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "%s cookie=%s", r.URL, r.Header.Get("Cookie"))
	})
	answer := fetch(t, "GET", base+"/callback?code=a%2Bb", "")
	assert.Equal(t, "/callback?code=a%2Bb cookie=", answer.body)
	assert.Empty(t, answer.header.Get("Set-Cookie"))
	assert.Equal(t, inertPage, answer.header.Get("Content-Security-Policy"))
	assert.Equal(t, http.StatusForbidden, fetch(t, "POST", base, "").status)
	assert.Equal(t, http.StatusForbidden, fetch(t, "GET", base, "example.org").status)

	for to, location := range map[string]string{
		"/success?a=b": base + "/success?a=b", "https://login.example.com/done": "https://login.example.com/done",
		"https://example.org/": "", "//example.org/": "", "http://localhost:3000/": "", returningTo("http://localhost:3000/"): "",
	} {
		assert.Equal(t, location, fetch(t, "GET", base+"/?to="+url.QueryEscape(to), "").header.Get("Location"), to)
	}
}

func TestRelayHoldsItsPortOnlyForAWhile(t *testing.T) {
	relays, login, base := relayTo(t, http.NotFound)
	require.NoError(t, relays.Start(login), "a second try at the login")
	assert.Equal(t, http.StatusNotFound, fetch(t, "GET", base, "").status)
	another := &Relays{}
	defer another.Close()
	require.ErrorContains(t, another.Start(login), "not free")

	relays.open[login.Callback.Port].timer.Reset(0)
	assert.Eventually(t, func() bool { return another.Start(login) == nil }, 10*time.Second, 10*time.Millisecond)
}
