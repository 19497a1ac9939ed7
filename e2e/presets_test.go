package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentbox-cli/agentbox/e2e/harness"
)

const (
	presetGoMod       = "module example.com/m\n\ngo 1.22\n\nrequire github.com/google/uuid v1.6.0\n"
	presetPackageJSON = `{"name": "m", "version": "1.0.0", "dependencies": {"is-number": "7.0.0"}}`
	presetOffline     = "x-agentbox: {network: {mode: none}}\n"
)

func TestPresetsGiveWorkingToolchainsInEveryKindOfShell(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("pyproject.toml", "")
	p.Init(harness.AllPresets)
	p.Hold()
	const find = "command -v git git-lfs gh curl rg make nano vi cc go node npm pnpm python pip cargo; echo $PATH | cut -d: -f1,2"
	assert.Equal(t, p.Run("bash", "-c", find).OK(), p.Run("bash", "-lc", find).OK())
	assert.Len(t, strings.Split(p.Run("bash", "-c", find).OK(), "\n"), 17)

	assert.Equal(t, "c\nHello, world!\n"+p.Dir+"/.venv", p.Sh(`
		python -m venv --without-pip .venv
		cd /tmp
		printf '#include <stdio.h>\nint main() { puts("c"); }' | cc -x c -o c - && ./c
		cargo new -q hello && cd hello && cargo run -q
		`+p.Dir+`/.venv/bin/python -c 'import sys; print(sys.prefix)'`).OK())

	// One host for Debian's archive at least, two for Go, one for npm, two for pip and two for Cargo.
	assert.GreaterOrEqual(t, strings.Count(p.Agentbox("net", "list").OK(), "package tools"), 8)
}

func TestPresetGoDownloadsEachModuleOnce(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init(harness.AllPresets)
	p.Write("go.mod", presetGoMod)
	p.Sh("go mod download github.com/google/uuid").OK()
	assert.Contains(t, p.Read("go.sum"), "uuid")

	p.WaitGone()
	p.Configure(presetOffline).Sh("go mod download github.com/google/uuid && go mod verify").OK()
}

func TestPresetNodeInstallsIntoMasksAndLeavesGitClean(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Write("a/package.json", presetPackageJSON)
	p.Write("b/package.json", presetPackageJSON)
	p.Write(".gitignore", "node_modules/\n*-lock.*\n")
	p.Init(harness.AllPresets).GitInit()
	const use = ` >&2; node -p 'require("is-number")(1)'`

	assert.Equal(t, "true\ntrue", p.Sh("cd a; npm install --no-audit"+use+"; cd ../b; pnpm install"+use+"; git status --porcelain").OK())
	assert.Empty(t, p.Git("status", "--porcelain"))
	assert.Empty(t, initListing(p, "a/node_modules"))
	assert.Empty(t, p.Foreign())

	p.WaitGone()
	assert.Equal(t, "true\ntrue", p.Configure(presetOffline).
		Sh("cd a; npm ci --no-audit"+use+"; cd ../b; find node_modules -mindepth 1 -delete; pnpm install --frozen-lockfile"+use).OK())
}

func TestHostCachesFeedASandboxAndStayReadOnly(t *testing.T) {
	t.Parallel()
	p := harness.New(t).WithEnv("GOFLAGS=-modcacherw")
	p.Write("go.mod", presetGoMod)
	p.Write("package.json", presetPackageJSON)
	p.HostSh("go mod download github.com/google/uuid && npm install --no-audit --no-update-notifier").OK()
	const fingerprint = "find ~/go/pkg/mod ~/.npm/_cacache -type f | sort | xargs cksum"
	before := p.HostSh(fingerprint).OK()

	p.Init(harness.AllPresets).Configure("x-agentbox: {host_caches: true, network: {mode: none}}")
	p.Sh(`go mod download github.com/google/uuid
		npm ci --no-audit && test -e node_modules/is-number/index.js
		links=$(find /var/cache/agentbox -type l)
		test -n "$links"
		for link in $links; do if echo x 2>/dev/null >> $link; then exit 1; fi; done`).OK()
	assert.Equal(t, before, p.HostSh(fingerprint).OK())

	p.WaitGone()
	assert.Empty(t, p.Configure(presetOffline).Sh("test ! -e /opt/agentbox/host-caches; find /var/cache/agentbox -xtype l").OK())
}

func TestUsersMirrorsWorkInsideWithoutTheirCredentials(t *testing.T) {
	t.Parallel()
	mirror := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/go/") {
			fmt.Fprintln(w, "v9.9.9")
		} else {
			fmt.Fprint(w, `{"name": "thing", "dist-tags": {"latest": "8.8.8"}, "versions": {"8.8.8": {"name": "thing", "version": "8.8.8"}}}`)
		}
	})
	p := harness.New(t).Init(harness.AllPresets).
		WithEnv("NPM_CONFIG_REGISTRY", "npm_config_registry", "GOPROXY="+strings.Replace(mirror.URL, "://", "://me:hunter2@", 1)+"/go")
	p.Write("~/.npmrc", fmt.Sprintf("registry=%s/npm/\n//127.0.0.1:%d/npm/:_authToken=hunter2\n", mirror.URL, mirror.Port))
	p.Write(".npmrc", "@planted:registry=http://planted.test/\n")
	p.Hold()

	assert.Equal(t, "8.8.8\nv9.9.9", p.Sh("npm view thing version; curl -fsS $GOPROXY/m/@v/list").OK())
	assert.NotContains(t, p.Sh("env; cat /etc/npmrc").OK(), "hunter2")
	p.HostSh("! grep -r hunter2 ~/.agentbox/cache/registries").OK()
	assert.NotContains(t, p.Agentbox("net", "list").OK(), "planted.test")
}

func TestOwnDockerfileExtendsTheImageBehindACompanyProxy(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	p := harness.BehindProxy(t, harness.New(t).Init(), "", func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		fmt.Fprint(w, "from "+r.Host)
	}).Project
	// The first layer is taken ready-made, since this proxy serves no Debian packages.
	_, laterLayers, _ := strings.Cut(p.Read(".agentbox/Dockerfile.v1.agentbox"), "ARG TOOLCHAINS")
	held := p.Hold()
	p.Write(".agentbox/Dockerfile.v1.agentbox", "FROM "+p.Sandboxes()[0].Image+"\nARG TOOLCHAINS"+laterLayers)
	held.End().OK()
	p.Write(".agentbox/Dockerfile", "ARG AGENTBOX_IMAGE\nFROM $AGENTBOX_IMAGE\nARG AGENTBOX_IMAGE\nENV BASE=$AGENTBOX_IMAGE\nRUN curl -fsS https://tools.test/ > /tool\n")
	p.Configure("services: {agentbox: {build: {dockerfile: Dockerfile}}}\nx-agentbox: {image_files: {/usr/local/bin/hello: \"#!/bin/sh\\ncat /tool\"}}")
	p.Hold()
	image, base := p.Sandboxes()[0].Image, p.Run("printenv", "BASE").OK()
	t.Cleanup(func() {
		p.Agentbox("stop")
		harness.Docker(t, "rmi", image, base)
	})

	assert.Equal(t, "from tools.test", p.Run("hello").OK())
	assert.EqualValues(t, 1, asked.Load())
	assert.NotContains(t, strings.ToLower(harness.Docker(t, "history", "--no-trunc", image)), "_proxy=") // Podman lists the bare names
}

func TestSudoAndPackagesAreInstalledInTheImage(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Init().Configure("x-agentbox: {sudo: true, packages: [hello]}")
	assert.Equal(t, "Hello, world!\n0", p.Sh("hello; sudo id -u").OK())
}
