package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/e2e/harness"
	"github.com/agentbox-cli/agentbox/internal/install/release/releasetest"
)

// A fixture gives a reader of the manual something that a page takes for granted.
type fixture func(*testing.T, *harness.Project) *harness.Project

// pageFixtures lists them by page. A page that is not here starts in an empty folder.
var pageFixtures = map[string][]fixture{
	"README.md":                            {aCheckout, theAgents, noOtherAgents, theImage},
	"SKILL.md":                             {theBaseImage, aScript},
	"docs/agent-versions.md":               {theAgents},
	"docs/agents.md":                       {aProject, theAgents},
	"docs/configuration.md":                {aProject, aCheckout},
	"docs/git.md":                          {aProject, setAsideFiles},
	"docs/http-api.md":                     {theRegistries, theBaseImage, theSDKsVersion},
	"docs/install.md":                      {aReleasesPage},
	"docs/logins-and-images.md":            {aProject, theAgents},
	"docs/mcp.md":                          {theBaseImage},
	"docs/network.md":                      {aProject},
	"docs/parallel.md":                     {aProject, theAgents, agentsAtWork},
	"docs/ports.md":                        {aProject, aRunningSandbox},
	"docs/providers/alicloud-container.md": {anAliCloud},
	"docs/providers/cubesandbox.md":        {aCubeSandbox},
	"docs/providers/docker.md":             {aFarEngine},
	"docs/providers/e2b.md":                {anE2B},
	"docs/providers/opensandbox.md":        {anOpenSandbox},
	"docs/providers/plugins.md":            {thePlugins},
	"docs/providers/writing.md":            {theExamplePlugin},
	"docs/run.md":                          {aProject, theAgents},
	"docs/sandboxes.md":                    {theBaseImage, aScript},
	"docs/secrets.md":                      {aProject, theAgents},
	"docs/templates.md":                    {aProject, theAgents, anAuthor, withTemplates},
	"docs/toolchains.md":                   {theRegistries, aProject, aNodeMirror},
	"docs/trust.md":                        {aProject, aTeamsFile},
	"docs/undo.md":                         {aProject, theAgents, anAgentThatCommits},
	"docs/user-config.md":                  {aProject, theAgents},
}

// newReader returns a user who reaches no server but those of the fixtures.
func newReader(t *testing.T, fixtures []fixture) *harness.Project {
	p := makersOffline(t, harness.New(t)).WithEnv("EDITOR=true", "PAGER=cat", "AGENTBOX_MCP_PORT=0")
	for _, add := range fixtures {
		p = add(t, p)
	}
	t.Cleanup(func() {
		p.HostSh("agentbox stop --all; agentbox engine stop; agentbox mcp stop").OK()
		worktrees, _ := filepath.Glob(p.Path("~/.agentbox-worktrees/*/*"))
		for _, path := range worktrees {
			p.Another(strings.TrimPrefix(path, p.Home)) // which removes what it has on the engine
		}
	})
	return p
}

// theRegistries starts again with a user whose npm works.
func theRegistries(t *testing.T, _ *harness.Project) *harness.Project {
	return harness.New(t).WithEnv("npm_config_audit=false", "npm_config_update_notifier=false")
}

func aProject(_ *testing.T, p *harness.Project) *harness.Project {
	p.Write("Makefile", "test:\n\ttrue\n")
	p.Write("src/main.go", "package main\n")
	return p.GitInit().Init()
}

func aCheckout(_ *testing.T, p *harness.Project) *harness.Project {
	p.Another("code/your-project")
	return p
}

// theImage has another user build it, so that the reader's `init` is still the first.
func theImage(t *testing.T, p *harness.Project) *harness.Project {
	harness.New(t).Init()
	return p
}

func theBaseImage(_ *testing.T, p *harness.Project) *harness.Project {
	return p.Init(harness.AllPresets)
}

func aScript(_ *testing.T, p *harness.Project) *harness.Project {
	p.Write("src/main.py", "open('report.pdf', 'w')\n")
	p.Write("data.csv", "")
	return p
}

// theAgents installs stand-ins that end at once. Their maker also has an older claude.
func theAgents(t *testing.T, p *harness.Project) *harness.Project {
	maker := releasetest.NewServer(t)
	for _, release := range [][2]string{{"claude", "2.0.67"}, {"claude", "2.1.0"}, {"codex", "1.0.0"}} {
		maker.Publish(t, release[0], release[1])
		defineAgent(t, p, release[0], maker.Source(release[0]))
	}
	p.Agentbox("agent", "update", "claude", "codex").OK()
	standInFor(p, "claude", "")
	standInFor(p, "codex", "")
	return p
}

// noOtherAgents keeps `init` from finding those of this machine on PATH.
func noOtherAgents(_ *testing.T, p *harness.Project) *harness.Project {
	p.HostSh("mkdir ~/bin; ln -s $(command -v agentbox bash git sh) ~/bin").OK()
	return p.WithEnv("PATH=" + p.Path("~/bin"))
}

func standInFor(p *harness.Project, agent, script string) {
	p.Replace("~/.agentbox/bin/"+agent+"/current/"+agent, "#!/bin/sh\n"+script+"\n")
}

const editAndCommit = "echo // >> src/main.go; echo note > notes.md; git add src notes.md; git commit -qm Work"

func anAgentThatCommits(_ *testing.T, p *harness.Project) *harness.Project {
	standInFor(p, "claude", editAndCommit)
	return p
}

func agentsAtWork(_ *testing.T, p *harness.Project) *harness.Project {
	standInFor(p, "claude", editAndCommit+"; echo Press Enter; read -r _")
	standInFor(p, "codex", "exec cat")
	return p
}

func anAuthor(_ *testing.T, p *harness.Project) *harness.Project {
	standInFor(p, "claude", `printf 'name: made\nbase: debian:13-slim\n' > template.yaml`)
	p.Write("api/app.py", "")
	return p
}

func aRunningSandbox(_ *testing.T, p *harness.Project) *harness.Project {
	p.Hold()
	return p
}

func setAsideFiles(_ *testing.T, p *harness.Project) *harness.Project {
	p.Sh("mkdir .vscode; echo {} > .vscode/tasks.json; echo true > .envrc").OK()
	return p
}

func aTeamsFile(_ *testing.T, p *harness.Project) *harness.Project {
	p.Mkdir("~/datasets")
	p.Write(".agentbox/team.yml", "services:\n  agentbox:\n    volumes: [\"~/datasets:/data:ro\"]\n    environment: [DATABASE_URL]\n")
	return p
}

func aNodeMirror(t *testing.T, p *harness.Project) *harness.Project {
	serveNode(t, p, "v22.1.0")
	return p
}

func theSDKsVersion(_ *testing.T, p *harness.Project) *harness.Project {
	p.Write("package.json", `{"dependencies": {"e2b": "2.52.0"}}`)
	return p
}

// behindCompanyProxy has one handler serve every host, also to curl and git.
func behindCompanyProxy(t *testing.T, p *harness.Project, handler http.HandlerFunc) *harness.Project {
	authority := p.Path("~/company-ca.pem")
	return harness.BehindProxy(t, p, "", handler).Project.WithEnv("CURL_CA_BUNDLE="+authority, "GIT_SSL_CAINFO="+authority)
}

func aReleasesPage(t *testing.T, p *harness.Project) *harness.Project {
	p, server := withReleases(t, p)
	server.Put(releasesPath+"/latest/download/install.sh", checkoutFile(t, "scripts/install.sh"))
	target, err := url.Parse(server.URL)
	require.NoError(t, err)
	return behindCompanyProxy(t, p, httputil.NewSingleHostReverseProxy(target).ServeHTTP)
}

func theExamplePlugin(t *testing.T, p *harness.Project) *harness.Project {
	for _, name := range []string{"docs/providers/example/abx-provider.toml", "docs/providers/example/provider.py"} {
		p.Write(name, checkoutFile(t, name))
	}
	return p
}

// thePlugins gives one in the folder my-provider, and fly in the repository acme/providers on GitHub.
func thePlugins(t *testing.T, p *harness.Project) *harness.Project {
	writeDemo(p, "my-provider", "1.0", "", "")
	p.GitInit().HostSh(`git init -q ~/acme/providers; cp -r my-provider ~/acme/providers/fly; cd ~/acme/providers
		sed -i.old s/demo/fly/ fly/abx-provider.toml; git add -A; git commit -qm Start; git tag v2; git tag v3
		git config --global safe.directory '*'; ln -s providers ../providers.git`).OK()
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	github := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.Home, "GIT_HTTP_EXPORT_ALL=1", "HOME=" + p.Home}}
	return behindCompanyProxy(t, p, github.ServeHTTP)
}

// In the rest, a variable that leads to the stand-in outranks the address that the page stores.

func aFarEngine(t *testing.T, _ *harness.Project) *harness.Project {
	far := newFarEngine(t, harness.AllPresets)
	return far.WithEnv("AGENTBOX_PROVIDER_DOCKER__HOST=" + far.host)
}

func anOpenSandbox(t *testing.T, _ *harness.Project) *harness.Project {
	p, _ := mockOpenSandbox(t)
	return p
}

// serveLikeE2B has the template my-template, and leaves the exact addresses and routes to TestServicesOfE2BsKind.
func serveLikeE2B(t *testing.T, key string) http.HandlerFunc {
	serve := (&e2bLike{key: key, routes: ".*", api: `[^/]+(/.*)`, envd: `49983-(\w+)\.[^/]+(/.*)`, domain: "example.test", version: "0.5.7"}).start(t)
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/sandboxes") {
			body, _ := io.ReadAll(r.Body)
			body = bytes.ReplaceAll(body, []byte("my-template"), []byte("base"))
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		serve(w, r)
	}
}

func anE2B(t *testing.T, p *harness.Project) *harness.Project {
	return behindCompanyProxy(t, p, serveLikeE2B(t, readerKey)).WithEnv("E2B_DOMAIN=example.test")
}

func anAliCloud(t *testing.T, p *harness.Project) *harness.Project {
	return behindCompanyProxy(t, p, serveLikeE2B(t, readerKey))
}

func aCubeSandbox(t *testing.T, p *harness.Project) *harness.Project {
	server := harness.Serve(t, serveLikeE2B(t, ""))
	return p.WithEnv("AGENTBOX_PROVIDER_CUBESANDBOX__BASE_URL="+server.URL, "AGENTBOX_PROVIDER_CUBESANDBOX__PROXY="+server.Listener.Addr().String())
}
