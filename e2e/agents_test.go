package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/e2e/standin"
)

var realAgentInstalls sync.Map // name → *sync.Once

// withRealAgent gives the user the latest release of an agent, which is downloaded from npm once per run.
func withRealAgent(t *testing.T, p *harness.Project, name string) *harness.Project {
	shared := filepath.Join(harness.SharedDir(), "agent-"+name)
	once, _ := realAgentInstalls.LoadOrStore(name, new(sync.Once))
	once.(*sync.Once).Do(func() {
		require.NoError(t, os.Mkdir(shared, 0o755))
		if harness.IsRoot() {
			require.NoError(t, os.Chown(shared, p.User.UID, p.User.GID))
		}
		p.WithEnv("AGENTBOX_HOME="+shared).Agentbox("agent", "update", name).OK()
	})
	p.Mkdir("~/.agentbox/bin")
	p.Host("cp", "-RPpl", filepath.Join(shared, "bin", name), p.Path("~/.agentbox/bin/")).OK()
	return p
}

// withStandIn points every agent at a model that has it write its folder to proof.txt.
func withStandIn(t *testing.T, p *harness.Project) (*harness.Project, *standin.Model) {
	model := &standin.Model{Command: "pwd > proof.txt"}
	url := harness.Serve(t, model.ServeHTTP).URL
	return p.WithEnv(
		"ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=real-anthropic-key",
		"OPENAI_BASE_URL="+url+"/v1", "OPENAI_API_KEY=real-openai-key",
		"GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY=real-gemini-key",
		"COPILOT_PROVIDER_BASE_URL="+url+"/v1", "COPILOT_PROVIDER_API_KEY=real-copilot-key", "COPILOT_MODEL=stand-in", "COPILOT_OFFLINE=true",
	), model
}

// withoutMakers leaves a sandbox with the stand-in alone, so that a real agent cannot call its maker.
func withoutMakers(t *testing.T, p *harness.Project) *harness.Project {
	return harness.BehindProxy(t, p, "", http.NotFound).Project.WithEnv("NO_PROXY=127.0.0.1")
}

// agentOnHost returns the path of the sandbox's agent, to run as the host's own copy.
func agentOnHost(t *testing.T, p *harness.Project, pattern string) string {
	paths, err := filepath.Glob(p.Path("~/.agentbox/bin/" + pattern))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	return paths[0]
}

func TestRealAgentsEditTheProject(t *testing.T) {
	t.Parallel()
	for _, agent := range []struct{ command, key, presets string }{
		{"claude -p go --dangerously-skip-permissions", "real-anthropic-key", ""},
		{"codex exec go", "real-openai-key", ""}, // with no flag that turns its own sandbox off
		{"copilot -p go --allow-all-tools", "real-copilot-key", ""},
		{"opencode run --auto -m anthropic/claude-sonnet-4-6 go", "real-anthropic-key", ""},
		{"gemini --skip-trust --approval-mode=yolo -p go", "real-gemini-key", harness.AllPresets},
	} {
		command := strings.Fields(agent.command)
		t.Run(command[0], func(t *testing.T) {
			t.Parallel()
			p := harness.New(t).GitInit().Init(strings.Fields(agent.presets)...)
			p, model := withStandIn(t, withoutMakers(t, withRealAgent(t, p, command[0])))

			assert.Contains(t, p.Run(command...).OK(), standin.Reply)

			assert.Equal(t, p.Dir+"\n", p.Read("proof.txt"))
			assert.True(t, model.Saw(agent.key), "the model gets the host's key")
			p.WaitGone()
			assert.Equal(t, 1, p.Host("grep", "-rqI", agent.key, p.Path("~/.agentbox/projects")).Status, "which is in none of the sandbox's files")
		})
	}
}

func TestRealClaudeHasTheUsersSettingsAndOneHistory(t *testing.T) {
	t.Parallel()
	p := withRealAgent(t, harness.New(t).Init(), "claude")
	p, model := withStandIn(t, withoutMakers(t, p))
	p.Write("~/.claude/CLAUDE.md", "Always mention turnips.")
	p.Write("~/.claude/skills/pickle/SKILL.md", "---\nname: pickle\ndescription: Preserves radishes\n---\nUse brine.")
	p.Write("~/.claude/hooks/mark.sh", "#!/bin/sh\ntouch hooked")
	p.Write("~/.claude/settings.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "~/.claude/hooks/mark.sh"}]}]}}`)

	p.Run("claude", "-p", "first words", "--dangerously-skip-permissions").OK()

	assert.True(t, model.Saw("turnips") && model.Saw("radishes"), "instructions and skills reach the model")
	assert.True(t, p.Exists("hooked"))
	assert.Regexp(t, `(?is)disabled.*read-only`, p.Sh("claude update 2>&1 || true; touch /opt/agentbox/bin/claude/x 2>&1 || true").OK())
	if runtime.GOOS != "linux" {
		return // the download is the sandbox's build
	}
	p.WithEnv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1").Host(agentOnHost(t, p, "claude/current/claude"), "-p", "--continue", "second words").OK()
	p.Run("claude", "-p", "--continue", "third words").OK()
	assert.Regexp(t, "first words.*second words.*third words", lastPrompt(model))
}

func TestRealCodexResumesOnEitherSideWithThatSidesSandbox(t *testing.T) {
	t.Parallel()
	p := withRealAgent(t, harness.New(t).GitInit().Init(), "codex")
	p, model := withStandIn(t, withoutMakers(t, p))
	p.Write("~/.codex/AGENTS.md", "Always mention turnips.")
	p.Write("~/.codex/config.toml", "model = \"stand-in\"\nsandbox_mode = \"read-only\"\n")

	inside := p.Run("codex", "exec", "first words")

	inside.OK()
	assert.Contains(t, inside.Stderr, "model: stand-in")
	assert.True(t, model.Saw("turnips") && p.Exists("proof.txt"))
	if runtime.GOOS != "linux" {
		return // the download is the sandbox's build
	}
	p.HostSh(`printf 'openai_base_url = "%s"\n' "$OPENAI_BASE_URL" >> ~/.codex/config.toml`).OK()
	outside := p.Host(agentOnHost(t, p, "codex/current/vendor/*/bin/codex"), "exec", "resume", "--last", "second words")
	outside.OK()
	assert.Contains(t, outside.Stderr, "sandbox: read-only")
	assert.Contains(t, p.Run("codex", "exec", "resume", "--last", "third words").Stderr, "sandbox: danger-full-access")
	assert.Regexp(t, "first words.*second words.*third words", lastPrompt(model))
}

func TestRealClaudeStaysLoggedInWhileAnotherSandboxRotatesItsToken(t *testing.T) {
	t.Parallel()
	var issued atomic.Int32
	model := &standin.Model{Command: "true"}
	a := harness.BehindProxy(t, withRealAgent(t, harness.New(t).Init(), "claude"), "", func(w http.ResponseWriter, r *http.Request) {
		body, _ := httputil.DumpRequest(r, true)
		switch current := issued.Load(); {
		case strings.HasSuffix(r.URL.Path, "/oauth/token") && bytes.Contains(body, fmt.Appendf(nil, `"refresh-%d"`, current)):
			w.Header().Set("Content-Type", "application/json")
			// So short a life makes each turn start with a refresh.
			_, _ = fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 60, "scope": "user:inference"}`, issued.Add(1))
		case strings.HasSuffix(r.URL.Path, "/oauth/token"):
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		case strings.HasSuffix(r.URL.Path, "/messages") && r.Header.Get("Authorization") != fmt.Sprint("Bearer access-", current):
			http.Error(w, `{"type": "error", "error": {"type": "authentication_error"}}`, http.StatusUnauthorized)
		default:
			model.ServeHTTP(w, r)
		}
	}).Project
	a.Sh(`echo '{"claudeAiOauth": {"accessToken": "old", "refreshToken": "refresh-0", "expiresAt": 1, "scopes": ["user:inference"]}}' > ~/.claude/.credentials.json`).OK()

	var sessions []*harness.Process
	for turn, p := range []*harness.Project{a, a.Another("b").Init(), nil, nil} {
		if p != nil {
			sessions = append(sessions, p.Start(strings.Fields("run -- claude -p --verbose --input-format stream-json --output-format stream-json")...))
		}
		before := issued.Load()
		sessions[turn%2].Send(`{"type": "user", "message": {"role": "user", "content": "go"}}` + "\n")
		assert.Contains(t, sessions[turn%2].Expect(`"type":"result"`), standin.Reply)
		assert.Greater(t, issued.Load(), before)
	}
	for _, session := range sessions {
		session.End().OK()
	}
}

func lastPrompt(model *standin.Model) string {
	requests := model.Requests()
	return requests[len(requests)-1].Body
}
