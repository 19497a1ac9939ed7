package headstart

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/state"
)

// fixture is a project whose last sandbox left a record, and an engine that notes its calls.
type fixture struct {
	*testing.T
	request Request
	options Options
	calls   chan string
	mounted string
	alone   bool
	refused string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	short, err := os.MkdirTemp("/tmp", "socket")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(short) })
	f := &fixture{T: t, calls: make(chan string, 100), mounted: filepath.Join(short, "project", ".env"), alone: true}
	f.request = Request{
		Socket: filepath.Join(short, "s"), APIVersion: "1.41", Body: []byte(`{"Image":"a"}`), Volumes: []string{"cache"}, HostPaths: []string{f.mounted},
	}
	f.options = Options{Dir: state.ProjectDir(t.TempDir()), Name: "box", ConfigDigest: "one", Alone: func() bool { return f.alone }}
	f.replaceFile()
	engine := httptest.NewUnstartedServer(f)
	engine.Listener, err = net.Listen("unix", f.request.Socket)
	require.NoError(t, err)
	engine.Start()
	t.Cleanup(engine.Close)

	id, calls := f.start(func() {})
	require.Empty(t, id+calls, "there is nothing to repeat")
	return f
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := path.Base(r.URL.Path)
	if r.Method == http.MethodDelete {
		call = "remove"
	}
	f.calls <- call
	switch call {
	case f.refused:
		http.Error(w, `{"message": "refused"}`, http.StatusConflict)
	case "attach":
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 UPGRADED\r\n\r\n")
		_, _ = io.Copy(conn, conn)
		conn.Close()
	default:
		_, _ = io.WriteString(w, `{"Id":"made"}`)
	}
}

func (f *fixture) replaceFile() {
	require.NoError(f, os.RemoveAll(f.mounted))
	require.NoError(f, os.MkdirAll(filepath.Dir(f.mounted), 0o700))
	require.NoError(f, os.WriteFile(f.mounted, nil, 0o600))
}

func (f *fixture) removeFile() { require.NoError(f, os.Remove(f.mounted)) }

func (f *fixture) linkFolder() {
	dir := filepath.Dir(f.mounted)
	require.NoError(f, os.Rename(dir, dir+".moved"))
	require.NoError(f, os.Symlink(dir+".moved", dir))
}

// start runs meanwhile where a supervisor would prepare, and returns the engine's calls.
func (f *fixture) start(meanwhile func()) (id, calls string) {
	attempt := Begin(f.options)
	<-attempt.prepared
	meanwhile()
	id, _ = attempt.Claim(f.request)
	if channel, await := attempt.Started(); channel != nil {
		assert.NoError(f, await())
		assert.NoError(f, channel.Close())
	}
	attempt.Discard()
	var made []string
	for len(f.calls) > 0 {
		made = append(made, <-f.calls)
	}
	return id, strings.Join(made, " ")
}

func TestWhatIsDoneAhead(t *testing.T) {
	const created, started, discarded = "cache create", "cache create attach start", "cache create attach start remove"
	nothing := func(*fixture) {}
	company := func(f *fixture) { f.alone = false }
	for name, c := range map[string]struct {
		before, meanwhile func(*fixture)
		calls             string
		claimed           bool
	}{
		"nothing changed":            {nothing, nothing, started, true},
		"a file was saved anew":      {(*fixture).replaceFile, nothing, started, true},
		"a mount point is gone":      {(*fixture).removeFile, nothing, created, true},
		"a folder became a link":     {(*fixture).linkFolder, nothing, created, true},
		"another sandbox runs":       {company, nothing, created, true},
		"the attach is refused":      {func(f *fixture) { f.refused = "attach" }, nothing, "cache create attach", true},
		"a volume was pruned":        {func(f *fixture) { f.refused = "cache" }, nothing, "cache", false},
		"the config was edited":      {func(f *fixture) { f.options.ConfigDigest = "two" }, nothing, "", false},
		"the request differs":        {nothing, func(f *fixture) { f.request.Body = []byte(`{}`) }, discarded, false},
		"a file is saved meanwhile":  {nothing, (*fixture).replaceFile, discarded, false},
		"a link appears meanwhile":   {nothing, (*fixture).linkFolder, discarded, false},
		"a sandbox starts meanwhile": {nothing, company, discarded, false},
		"the engine is removing it":  {func(f *fixture) { f.refused = "remove" }, company, discarded + " wait", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.before(f)
			id, calls := f.start(func() { c.meanwhile(f) })
			assert.Equal(t, c.calls, calls)
			assert.Equal(t, c.claimed, id == "made")
		})
	}
}

func TestAStartAheadHandsOverItsChannelAndItsFailure(t *testing.T) {
	f := newFixture(t)
	f.refused = "start"
	attempt := Begin(f.options)
	_, claimed := attempt.Claim(f.request)
	require.True(t, claimed)

	channel, await := attempt.Started()
	defer channel.Close()
	require.EqualError(t, await(), "refused")
	_, err := channel.Write([]byte("x"))
	require.NoError(t, err)
	echo := make([]byte, 8)
	n, err := channel.Read(echo)
	require.NoError(t, err)
	assert.Equal(t, "x", string(echo[:n]))
}
