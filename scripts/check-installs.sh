#!/usr/bin/env bash
# Installs the last commit in each way that users can, then runs a sandbox with each copy,
# after the source is gone. It needs an engine: `scripts/engine.sh exec scripts/check-installs.sh`.
#
#   scripts/check-installs.sh [archive] [make] [go]      (default: all three)
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
module=$(go list -C "$checkout" -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# The Makefile's flags, so that the build cache serves.
export CGO_ENABLED=0 GOFLAGS='-buildvcs=false -trimpath'
GOCACHE=$(go env GOCACHE) GOMODCACHE=$(go env GOMODCACHE)
export GOCACHE GOMODCACHE

# A snapshot of this machine's target only, put on a release server of plain files.
install_archive() {
	local target
	target=$(go env GOOS)_$(go env GOARCH)
	sed "s/^    goos: .*/    targets: [$target]/; /^    goarch: /d" .goreleaser.yml >"$work/goreleaser.yml"
	goreleaser release --snapshot --config "$work/goreleaser.yml"
	local archive version
	archive=$(basename dist/agentbox_*_"$target".tar.gz)
	version=$(cut -d _ -f 2 <<<"$archive")
	mkdir -p "$work/releases/download/v$version"
	cp "dist/$archive" dist/checksums.txt "$work/releases/download/v$version"
	echo "v$version" >"$work/releases/latest"
	AGENTBOX_RELEASES_URL=file://$work/releases AGENTBOX_INSTALL_DIR=$1/bin scripts/install.sh
}

install_make() { make install PREFIX="$1"; }

# Go fetches this module with git, from the clone. Its dependencies come from the usual module
# cache, read as a proxy, so that nothing of this test stays there.
install_go() {
	git config --file "$work/gitconfig" "url.file://$PWD.insteadOf" "https://$module"
	git config --file "$work/gitconfig" protocol.file.allow always
	git tag --force v0.0.1 >/dev/null
	local proxies
	proxies=file://$GOMODCACHE/cache/download,$(go env GOPROXY)
	GIT_CONFIG_GLOBAL=$work/gitconfig GOBIN=$1/bin GONOPROXY=$module GOSUMDB=off \
		GOPROXY=$proxies GOMODCACHE=$work/modules \
		go install -C / "$module/cmd/agentbox@v0.0.1"
	chmod -R u+w "$work/modules"
	rm -rf "$work/modules"
}

run_main_job() {
	local agentbox=$1/bin/agentbox
	PATH=$(go env GOROOT)/bin:$PATH
	export DOCKER_CONFIG=${DOCKER_CONFIG:-$HOME/.docker} HOME=$1/home
	unset AGENTBOX_HOME
	mkdir "$HOME" "$1/project" && cd "$1/project"
	"$agentbox" version
	"$agentbox" init --yes --no-agents --preset none
	"$agentbox" run -- sh -c 'test -e /opt/agentbox/guest && echo from the sandbox > proof.txt'
	grep 'from the sandbox' proof.txt
	"$agentbox" clean --yes --volumes
}

(($#)) || set -- archive make go
for way in "$@"; do
	echo "== $way"
	git clone --quiet "$checkout" "$work/clone"
	(cd "$work/clone" && "install_$way" "$work/$way")
	rm -rf "$work/clone"
	(run_main_job "$work/$way")
done
echo "Each installed copy ran a sandbox: $*"
