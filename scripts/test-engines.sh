#!/usr/bin/env bash
# Runs the tests in e2e/, less those of engine-tests.txt, on each of the other engines, one at a time.
# `make test-engines` calls it, with the everyday engine at DOCKER_HOST.
#
#   ENGINES  which engines, by the names of other-engine.sh
#   TESTS    `all` adds the slow tests; anything else is a pattern for `go test -run`, with no exclusions
#   ARGS     more flags for the tests, such as -test.v
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/lib.sh
. scripts/lib.sh
export AGENTBOX_TEST_BINARY=${AGENTBOX_TEST_BINARY:-$PWD/dist/agentbox} TESTS=${TESTS:-}

# excluded SECTION... prints the patterns under those headings of engine-tests.txt, or under all.
excluded() {
	awk -v wanted=" $* " '
		/^\[/ { on = wanted == "  " || index(wanted, " " substr($1, 2, length($1) - 2) " "); next }
		on && /^[^#]/ { print $1 }' scripts/engine-tests.txt |
		while read -r entry; do
			if [[ $entry == *.go ]]; then sed -nE 's/^func (Test\w+).*/^\1$/p' "e2e/$entry"; else echo "$entry"; fi
		done
}

# The engines can build any image, but copying the large ones from the everyday engine is quicker.
if [[ ${1:-} == --on-engine ]]; then
	for image in $IMAGES; do
		docker image inspect "$image" >/dev/null 2>&1 || docker -H "$EVERYDAY" save "$image" | docker load --quiet >/dev/null
	done
	case $TESTS in
	'') selection=(-test.skip "$(excluded no-engine "$2" "${2#*-}" slow | paste -s -d '|')") ;;
	all) selection=(-test.skip "$(excluded no-engine "$2" "${2#*-}" | paste -s -d '|')") ;;
	*) selection=(-test.run "$TESTS") ;;
	esac
	cd e2e
	# shellcheck disable=SC2086
	exec "$SCRATCH/e2e.test" -test.parallel 6 -test.timeout 40m "${selection[@]}" ${ARGS:-}
fi

# standard_image PRESETS builds the image of a project with these presets, and prints its name.
standard_image() (
	mkdir -p "$SCRATCH/home" "$SCRATCH/$1"
	cd "$SCRATCH/$1"
	export HOME=$SCRATCH/home AGENTBOX_HOME=$SCRATCH/home/.agentbox
	"$AGENTBOX_TEST_BINARY" init --yes --no-agents --preset "$1" >/dev/null &&
		"$AGENTBOX_TEST_BINARY" run -- true &&
		"$AGENTBOX_TEST_BINARY" inspect | grep -oE 'agentbox:[0-9a-f]{16}' &&
		"$AGENTBOX_TEST_BINARY" clean --yes --volumes >/dev/null
)

can_install || die "Run this as root on Debian: it starts engines of its own."
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
IMAGES="debian:13-slim $(standard_image none)"
IMAGES+=" $(docker images agentbox --filter label=agentbox.test=postgres --format '{{.Repository}}:{{.Tag}}' | sed -n 1p)"
[[ $TESTS != all ]] || IMAGES+=" $(standard_image go,node,python,rust)"
go test -c -vet=off -o "$SCRATCH/e2e.test" ./e2e
tests=$("$SCRATCH/e2e.test" -test.list .)
patterns=$(excluded)
while read -r pattern; do
	grep -qE "${pattern%%/*}" <<<"$tests" || die "No test matches $pattern; see scripts/engine-tests.txt"
done <<<"$patterns"
export SCRATCH IMAGES EVERYDAY=$DOCKER_HOST

failed=()
for engine in ${ENGINES:-podman podman-rootless docker-rootless docker-26}; do
	say "Testing on $engine"
	started=$SECONDS
	scripts/other-engine.sh "$engine" scripts/test-engines.sh --on-engine "$engine" || failed+=("$engine")
	say "$engine took $((SECONDS - started)) s"
done
[[ ${#failed[@]} -eq 0 ]] || die "Failed on: ${failed[*]}"
