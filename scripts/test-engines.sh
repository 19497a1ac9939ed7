#!/usr/bin/env bash
# Runs the tests whose result can depend on the engine on each of the other engines, one at a time.
# `make test-engines` calls it, with the everyday engine at DOCKER_HOST.
#
#   ENGINES  which engines, by the names of other-engine.sh
#   TESTS    a pattern for `go test -run`, in place of engine-tests.txt; TESTS=. runs all
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
. scripts/lib.sh
export AGENTBOX_TEST_BINARY=${AGENTBOX_TEST_BINARY:-$PWD/dist/agentbox}

# These engines have no network to build with, so the images come from the everyday one.
if [[ ${1:-} == --on-engine ]]; then
	for image in $IMAGES; do
		docker image inspect "$image" >/dev/null 2>&1 || docker -H "$EVERYDAY" save "$image" | docker load --quiet >/dev/null
	done
	cd e2e
	exec "$SCRATCH/e2e.test" -test.parallel 4 -test.timeout 15m -test.run "$TESTS"
fi

# standard_image builds the image of a project with no presets, and prints its name.
standard_image() (
	mkdir "$SCRATCH/home" "$SCRATCH/project"
	cd "$SCRATCH/project"
	export HOME=$SCRATCH/home AGENTBOX_HOME=$SCRATCH/home/.agentbox
	"$AGENTBOX_TEST_BINARY" init --yes --no-agents --preset none >/dev/null &&
		"$AGENTBOX_TEST_BINARY" run -- true &&
		"$AGENTBOX_TEST_BINARY" inspect | grep -oE 'agentbox:[0-9a-f]{16}' &&
		"$AGENTBOX_TEST_BINARY" clean --yes --volumes >/dev/null
)

can_install || die "Run this as root on Debian: it starts engines of its own."
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
IMAGES="debian:13-slim $(standard_image)"
if [[ -n ${TESTS:-} ]]; then
	IMAGES+=" $(docker images agentbox --format '{{.Repository}}:{{.Tag}}')"
else
	TESTS=$(sed -E '/^(#|$)/d; s/^[A-Za-z0-9]+/^&$/' scripts/engine-tests.txt | paste -s -d '|')
fi
go test -c -vet=off -o "$SCRATCH/e2e.test" ./e2e
while read -r name; do
	[[ -n $("$SCRATCH/e2e.test" -test.list "^$name") ]] || die "There is no test named ${name%?}; see scripts/engine-tests.txt"
done < <(grep -oE 'Test[A-Za-z0-9]+\$' <<<"$TESTS")
export SCRATCH IMAGES TESTS EVERYDAY=$DOCKER_HOST

failed=()
for engine in ${ENGINES:-podman podman-rootless docker-rootless docker-26}; do
	say "Testing on $engine"
	started=$SECONDS
	scripts/other-engine.sh "$engine" scripts/test-engines.sh --on-engine || failed+=("$engine")
	say "$engine took $((SECONDS - started)) s"
done
[[ ${#failed[@]} -eq 0 ]] || die "Failed on: ${failed[*]}"
