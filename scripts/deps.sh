#!/usr/bin/env bash
# Sees that the programs which the tests run on the host are there, and an engine.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

install_missing git:git git-lfs:git-lfs curl:curl jq:jq ps:procps npm:npm /usr/bin/python3:python3 zsh:zsh fish:fish ssh:openssh-client /usr/sbin/sshd:openssh-server
"$(dirname "$0")/engine.sh" start >/dev/null
