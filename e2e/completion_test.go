package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

// completions asks what the shells' scripts ask, and returns the words without their descriptions.
func completions(p *harness.Project, words ...string) []string {
	lines := strings.Split(p.Agentbox(append([]string{"__completeNoDesc"}, words...)...).OK(), "\n")
	return lines[:len(lines)-1] // the last line is for the script
}

func TestCompletionOffersAgentsVersionsPresetsAndReleases(t *testing.T) {
	t.Parallel()
	p, releases := withReleases(t, harness.New(t))
	p = p.WithEnv("DOCKER_HOST=unix://" + p.Path("absent.sock"))
	releases.Put("/api/v3/repos"+releasesPath, `[{"tag_name": "v97.0.0"}, {"tag_name": "v99.0.0"}]`)
	maker := withMaker(t, p, "ann")
	p.Agentbox("agent", "update", "ann").OK()
	maker.Publish(t, "ann", "1.10.0")

	assert.Subset(t, completions(p, "agent", "update", ""), []string{"ann", "claude", "mise"})
	assert.Equal(t, []string{"1.10.0", "1.0.0"}, completions(p, "agent", "use", "ann", ""))
	assert.Equal(t, []string{"99.0.0", "97.0.0"}, completions(p, "self", "update", ""))
	assert.Contains(t, completions(p, "init", "--preset", "go,"), "go,python")
	assert.Contains(t, completions(p, "init", "--agent", ""), "codex")

	maker.Handle("/api/v3/repos/ann", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	assert.Equal(t, []string{"1.0.0"}, completions(p, "agent", "use", "ann", ""), "a silent server leaves the installed ones")
}

func TestCompletionOffersContainers(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init()
	defer p.Hold().End()
	want := []string{p.Sandboxes()[0].Name}

	assert.Equal(t, want, completions(p, "run", "--container", ""))
	assert.Equal(t, want, completions(p, "stop", ""))
}

func TestCompletionWorksForAnAliasInBash(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Agentbox("completion", "bash", "a;b").Fails("cannot be an alias")
	// The function stands in for the one helper that the script takes from the bash-completion package.
	p.Write("~/.bashrc", `_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[COMP_CWORD]}; }
alias abox=agentbox; eval "$(agentbox completion bash abox)"; PS1='ready> '`)

	shell := p.HostTerminal("bash", "--noprofile", "-i")
	shell.Expect("ready> ")
	shell.Send("abox agent update ralp\t")
	shell.Expect("ralphex")
}
