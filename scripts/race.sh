#!/bin/bash
# Runs the tests with the race detector, the engine tests against an agentbox that has it too.
# Supervisors are detached, so every process writes its reports to a folder that is read at the end.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d /tmp/agentbox-race.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
chmod 1777 "$scratch" # the tests may act as another user
export CGO_ENABLED=1 AGENTBOX_TEST_BINARY=$scratch/agentbox GORACE="log_path=$scratch/report atexit_sleep_ms=0"

go build -race -tags prebuiltguest -o "$AGENTBOX_TEST_BINARY" ./cmd/agentbox
status=0
go test -race -tags prebuiltguest -vet=off -count 1 -parallel 4 -timeout 60m "$@" ./... || status=$?
if cat "$scratch"/report.* 2>/dev/null; then status=1; fi
exit "$status"
