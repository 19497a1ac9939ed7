#!/bin/bash
# Runs each fuzz target for FUZZTIME, one at a time, and goes on after a failure.
# Go saves a failing input under the package's testdata/fuzz, where `go test` then runs it.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failed=0 built=

# Go's fuzzer sometimes reports its own time limit as a failure, with no input to blame.
only_ran_out_of_time() { grep -qx ' *context deadline exceeded' "$scratch/log" && ! grep -q 'Failing input' "$scratch/log"; }

while read -r dir target; do
	[[ $target =~ ${TESTS:-.} ]] || continue
	# One link for all of a package's targets. `-fuzz` would instrument every dependency, and so compile Compose again.
	[[ $built == "$dir" ]] ||
		go test -c -vet=off -gcflags "$(go list -m)/...=-d=libfuzzer" -gcflags "github.com/goccy/...=-d=libfuzzer" -o "$scratch/test" "./$dir"
	built=$dir
	if (cd "$dir" && "$scratch/test" -test.run '^$' -test.fuzz "^$target\$" -test.fuzztime "${FUZZTIME:-10s}" -test.fuzzminimizetime 100x \
		-test.fuzzcachedir "$(go env GOCACHE)/fuzz/agentbox/$dir" </dev/null >"$scratch/log" 2>&1) || only_ran_out_of_time; then
		echo "ok   $dir $target $(grep -o 'execs: [0-9]*' "$scratch/log" | tail -n 1)"
	else
		echo "FAIL $dir $target"
		cat "$scratch/log"
		failed=1
	fi
done < <(grep -ro --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' internal | sed 's|/[^/]*:func | |' | sort)
exit "$failed"
