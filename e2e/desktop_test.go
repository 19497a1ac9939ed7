package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// withDesktopTool puts a stand-in for one of the desktop's programs on the host's PATH.
func withDesktopTool(p *harness.Project, name, script string) *harness.Project {
	p.Write("~/desktop/"+name, "#!/bin/sh\n"+script+"\n")
	return p.WithEnv("PATH=" + p.Path("~/desktop") + ":" + p.HostSh("echo $PATH").OK())
}

// withBrowser has the host's browser write each URL to a line of ~/opened.
func withBrowser(p *harness.Project) *harness.Project {
	const script = `test $# = 1 && printf '%s\n' "$1" >> ~/opened`
	p.Write("~/opened", "")
	return withDesktopTool(withDesktopTool(p, "xdg-open", script), "open", script)
}

func TestRealCodexLogsInThroughTheHostsBrowser(t *testing.T) {
	t.Parallel()
	claims := `{"email":"me@example.com","https://api.openai.com/auth":{"chatgpt_plan_type":"pro","chatgpt_account_id":"account"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	p := withRealAgent(t, harness.New(t).Init(), "codex")
	p = withBrowser(harness.BehindProxy(t, p, "", func(w http.ResponseWriter, r *http.Request) {
		if r.Host+r.URL.Path != "auth.openai.com/oauth/token" || r.FormValue("code") != "the-code" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"id_token":%q,"access_token":%[1]q,"refresh_token":"the-refresh-token"}`, token)
	}).Project)

	login := p.Start("run", "--", "codex", "login")
	harness.Eventually(t, "the browser opens", func() bool { return p.Read("~/opened") != "" || !login.Running() })
	page, err := url.Parse(strings.TrimSpace(p.Read("~/opened")))
	require.NoError(t, err)
	require.Equal(t, "auth.openai.com", page.Host, login.Stderr())

	callback := page.Query().Get("redirect_uri") + "?code=the-code&state=" + url.QueryEscape(page.Query().Get("state"))
	browser := http.Client{Transport: &http.Transport{}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Port() != via[0].URL.Port() {
			return fmt.Errorf("the login led away to %s", next.URL)
		}
		return nil
	}}
	response, err := browser.Get(callback)
	require.NoError(t, err)
	defer response.Body.Close()
	shown, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(shown), "Signed in")
	login.Wait().OK()

	freed, err := net.Listen("tcp", response.Request.URL.Host)
	require.NoError(t, err, "the relay ends with the sandbox")
	require.NoError(t, freed.Close())
	assert.Contains(t, p.Run("codex", "login", "status").Stderr, "ChatGPT")
}

func TestOnlyLoginPagesOfALaunchedAgentOpen(t *testing.T) {
	t.Parallel()
	p := withBrowser(withEchoAgents(t, harness.New(t).Init(), "mine"))
	definition := "~/.agentbox/agents/mine.yml"
	p.Write(definition, p.Read(definition)+"\nlogin_hosts: [login.example.com]\n")
	devServer := harness.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the host's own server got a request") })
	const page = "https://login.example.com/authorize?a=1&b=%24%28id%29"
	session := p.Hold()
	defer session.End()

	p.Run("xdg-open", page).Fails("login host", page)
	p.Run("mine").OK()
	p.Run("xdg-open", "https://login.example.com@example.org/").Fails("not a plain web address")
	p.Run("xdg-open", page+"&redirect_uri=http://localhost:631/").Fails("1024")
	p.Run("xdg-open", page+"&redirect_uri="+devServer.URL).Fails("not free on the host")
	hidden := p.Sh("xdg-open 'https://example.org/?redirect_uri=http://localhost:4567/' 2>/dev/null")
	hidden.Fails("https://example.org/", "agentbox port add 4567")
	assert.Empty(t, p.Read("~/opened"))

	p.Sh(`"$BROWSER" '` + page + `'`).OK()
	assert.Equal(t, page+"\n", p.Read("~/opened"))
	p.Sh("for i in $(seq 20); do xdg-open https://login.example.com/$i; done").Fails("too many")
}

func TestPastedImagesReachTheAgent(t *testing.T) {
	t.Parallel()
	const (
		png, start, end = "\x89PNG\r\n\x1a\n", "\x1b[200~", "\x1b[201~"
		echo            = "stty raw -echo; echo ready; exec cat"
	)
	p := withEchoAgents(t, harness.New(t).Init(), "mine")
	p.Replace("~/.agentbox/bin/mine/1.0.0/mine", "#!/bin/sh\n"+echo+"\n")
	p = withDesktopTool(p, "xclip", `echo "$*" >> ~/asked; case "$*" in *TARGETS) cat ~/types;; *) cat ~/clipboard;; esac`).WithEnv("DISPLAY=stand-in")
	p.Write("~/types", "TARGETS\nimage/png\n")
	p.Write("~/clipboard", png+"copied")
	p.Write("~/my shot.png", png+"dropped")
	p.Write("~/private.png", png+"private")
	p.Write("~/key.png", "no image")
	p.Symlink(p.Path("~/private.png"), "link.png")

	agent := p.Terminal("run", "--", "mine")
	agent.Expect("ready\n")
	editor := p.Terminal("run", "--", "sh", "-c", echo)
	editor.Expect("ready\n")
	unchanged := func(terminal *harness.Terminal, keys string) {
		terminal.Send(keys)
		assert.Empty(t, terminal.Expect(keys))
	}
	content := func(path string) string { return p.Run("cat", path).Stdout }

	unchanged(editor, "\x16")
	assert.False(t, p.Exists("~/asked"), "Ctrl-V reads the clipboard only for an agent")
	agent.Send("\x16")
	agent.Expect(start)
	assert.Equal(t, png+"copied", content(agent.Expect(end)))

	p.Write("~/types", "TARGETS\nUTF8_STRING\n")
	p.Write("~/asked", "")
	unchanged(agent, "\x16")
	assert.Equal(t, "-selection clipboard -o -t TARGETS\n", p.Read("~/asked"), "text is never asked for")

	agent.Send(start + p.Home + `/my\ shot.png ` + end)
	agent.Expect(start)
	assert.Equal(t, png+"dropped", content(agent.Expect(" "+end)))
	editor.Send("'" + p.Path("~/my shot.png") + "' ")
	assert.Equal(t, png+"dropped", content(editor.Expect(" ")))

	unchanged(agent, start+p.Path("~/key.png")+end)
	unchanged(agent, start+p.Path("link.png")+end)
	for _, reply := range []string{"\x1b]l", p.Path("~/private.png"), start + p.Path("~/private.png") + end, "\x1b\\"} {
		unchanged(agent, reply)
	}
	piped := p.Path("~/private.png")
	assert.Equal(t, piped, p.WithStdin(piped).Run("cat").OK())
	assert.Equal(t, "3", p.Sh("ls /tmp/agentbox-images | wc -l").OK())

	p.Terminal("run", "--detach", "--", "mine").Wait().OK()
	attached := p.Terminal("attach")
	attached.Expect("ready")
	p.Write("~/types", "image/png\n")
	attached.Send("\x16")
	attached.Expect(start)
	assert.Equal(t, png+"copied", content(attached.Expect(end)))

	agent.Signal(syscall.SIGTERM)
	agent.Expect("your paste copied " + p.Path("~/my shot.png"))
}
