#!/usr/bin/env bash
# Runs agentbox on a sample project, with a scratch home so that your own
# settings are neither read nor changed. `make run` calls it.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d /tmp/agentbox-demo.XXXXXX)
export PATH=$checkout/dist:$PATH DOCKER_CONFIG=${DOCKER_CONFIG:-$HOME/.docker} HOME=$scratch
unset AGENTBOX_HOME XDG_CONFIG_HOME CLAUDE_CONFIG_DIR CODEX_HOME

tidy() {
	if [[ -d .agentbox ]]; then
		agentbox stop >/dev/null 2>&1 || true
		agentbox clean --yes --volumes >/dev/null 2>&1 || true
	fi
	rm -rf "$scratch"
}

# show COMMAND... prints a command as it would be typed, and runs it.
show() {
	local word line=
	for word in "$@"; do
		[[ $word == *[\ \$]* ]] && line+=" '$word'" || line+=" $word"
	done
	printf '\n$%s\n' "$line"
	"$@"
}

mkdir "$scratch/sample" "$scratch/.ssh"
cd "$scratch/sample"
trap tidy EXIT
echo 'a stand-in for your key' >"$scratch/.ssh/id_ed25519"
echo '# A sample project' >README.md
echo 'TOKEN=a-stand-in-for-a-secret' >.env
echo .env >.gitignore
git config --global user.name 'Sample User'
git config --global user.email user@example.com
git init -q -b main
git add -A
git commit -qm 'Start the sample'

show agentbox init --yes --no-agents
show agentbox agent update claude || say "Going on without an agent."

if [[ -t 0 && -t 1 ]]; then
	say $'\nThis shell is in the sandbox. Try `claude`, `ls -a ~` or `cat .env`; `exit` removes the sample.'
	show agentbox run || true
	exit
fi

show agentbox run -- sh -c 'echo "Written in the sandbox" >>README.md && git commit -qam "Edit from the sandbox"'
show git --no-pager log --format='%an: %s'
show agentbox run -- claude --version || true
say $'\nThe key and the secret are not in the sandbox:'
show agentbox run -- sh -c 'grep -rs stand-in ~/.ssh .env || echo nothing found'
