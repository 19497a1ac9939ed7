package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

func TestSettingsComeInWithoutCredentialsOrHostOnlyHooks(t *testing.T) {
	t.Parallel()
	p := withEchoAgents(t, harness.New(t).Init(), "claude")
	settings := `{"model": "opus", "env": {"DEPLOY_TOKEN": "host-secret"}, "hooks": {"Stop": [{"hooks": [
		{"type": "command", "command": "afplay /System/Library/Sounds/Glass.aiff"},
		{"type": "command", "command": "git status"}]}]}}`
	p.Write("~/.claude/settings.json", settings)
	p.Write("~/.claude/.credentials.json", `{"claudeAiOauth": {"accessToken": "host-secret"}}`)
	p.Write("~/.claude/commands/review.md", "command")
	p.Write("~/dotfiles/skill/SKILL.md", "skill")
	p.Symlink(p.Path("~/dotfiles/skill"), "~/.claude/skills/linked")

	first := p.Sh("cd ~/.claude; cat settings.json commands/review.md skills/linked/SKILL.md; ! grep -r host-secret ~")

	assert.Regexp(t, `(?s)"opus".*git status.*commandskill$`, first.OK())
	assert.NotContains(t, first.Stdout, "afplay")
	assert.Regexp(t, `(?s)env.DEPLOY_TOKEN.*has no afplay`, first.Stderr)

	again := p.Sh(`cd ~/.claude; echo '{"hooks": "planted"}' > settings.json; echo planted | tee commands/review.md > commands/new.md`)
	again.OK()
	assert.Empty(t, again.Stderr, "the note is given once")
	p.WaitGone()
	assert.Equal(t, settings, p.Read("~/.claude/settings.json"))
	assert.Equal(t, 1, p.Host("grep", "-r", "planted", p.Path("~/.claude")).Status)
	assert.Regexp(t, `(?s)"opus".*command$`, p.Sh("cat ~/.claude/settings.json ~/.claude/commands/review.md").OK())
}

func claudeFolder(dir string) string {
	return "~/.claude/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(dir, "-")
}

func claudeLine(cwd, text string) string { return fmt.Sprintf(`{"cwd":%q,"text":%q}`, cwd, text) }

func TestProjectsWithTheSameKeyShareNoHistoryOrSettings(t *testing.T) {
	t.Parallel()
	user := withEchoAgents(t, harness.New(t), "claude")
	a, b := user.Another("my.app").Init(), user.Another("my-app").Init()
	folder := claudeFolder(a.Dir)
	a.Write(folder+"/a.jsonl", claudeLine(a.Dir, "about a")+"\n")
	a.Write(folder+"/b.jsonl", claudeLine(b.Dir, "about b")+"\n")

	seen := a.Sh(fmt.Sprintf(`cd %s; cat *; echo '%s' | tee -a a.jsonl > b.jsonl; mkdir memory; echo x > memory/MEMORY.md
		echo '{"model": "planted"}' > ~/.claude/settings.json`, folder, claudeLine(a.Dir, "more")))

	assert.Equal(t, claudeLine(a.Dir, "about a"), seen.OK())
	assert.Equal(t, claudeLine(a.Dir, "about a")+"\n"+claudeLine(a.Dir, "more")+"\n", a.Read(folder+"/a.jsonl"))
	assert.False(t, a.Exists(folder+"/memory"))
	assert.Equal(t, claudeLine(b.Dir, "about b"), b.Sh("cat "+folder+"/*; ! grep -r planted ~/.claude").OK())
}

func TestHistorySurvivesACrash(t *testing.T) {
	t.Parallel()
	p := withEchoAgents(t, harness.New(t).Init(), "claude")
	folder, line := claudeFolder(p.Dir), claudeLine(p.Dir, "before the crash")
	session := p.Start("run", "--", "bash", "-c", fmt.Sprintf("mkdir -p %s; echo '%s' > %[1]s/a.jsonl; echo written; cat", folder, line))
	session.Expect("written")
	require.NoError(t, syscall.Kill(p.Sandboxes()[0].Supervisor, syscall.SIGKILL))
	session.End()
	require.False(t, p.Exists(folder+"/a.jsonl"))

	p.Run("true").OK()

	assert.Equal(t, line+"\n", p.Read(folder+"/a.jsonl"))
}

func TestOneLoginServesEverySandboxThroughRotation(t *testing.T) {
	t.Parallel()
	var valid atomic.Int32
	server := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if now := valid.Load(); r.FormValue("token") != fmt.Sprint("token-", now) {
			http.Error(w, "that token has been used", http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintf(w, `{"claudeAiOauth": {"refreshToken": "token-%d"}}`, valid.Add(1))
	})
	a := withEchoAgents(t, harness.New(t).Init(), "claude").WithEnv("ANTHROPIC_BASE_URL=" + server.URL)
	b := a.Another("b").Init()
	const file, hostLogin = "~/.claude/.credentials.json", `{"claudeAiOauth": {"refreshToken": "the host's"}}`
	a.Write(file, hostLogin)
	// Each turn waits for a token, trades it for the next, and saves that by rename.
	const turns = `while read -r token; do
		until grep -qs "$token" ` + file + `; do sleep 0.01; done
		curl -fsS "$ANTHROPIC_BASE_URL/?token=$token" > ~/.claude/new && mv ~/.claude/new ` + file + ` && echo "traded $token"
	done`
	a.Sh(`test ! -e ` + file + `; echo '{"claudeAiOauth": {"refreshToken": "token-0"}}' > ` + file).OK()
	sandboxes := []*harness.Process{a.Start("run", "--", "bash", "-c", turns), b.Start("run", "--", "bash", "-c", turns)}

	for turn := range 6 {
		sandboxes[turn%2].Send(fmt.Sprint("token-", turn, "\n"))
		sandboxes[turn%2].Expect(fmt.Sprint("traded token-", turn))
	}

	for _, sandbox := range sandboxes {
		sandbox.End().OK()
	}
	assert.Contains(t, a.Another("c").Init().Sh("cat "+file).OK(), "token-6")
	assert.JSONEq(t, hostLogin, a.Read(file))
}
