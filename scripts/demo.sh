#!/usr/bin/env bash
# Runs agentbox on a sample project, with a scratch home and none of your
# variables, so that your own settings and keys are neither read nor changed.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d /tmp/agentbox-demo.XXXXXX)
sample=$scratch/home/sample

# What the machine needs to reach Docker and its package registries, and to draw on the terminal.
environment=("HOME=$scratch/home" "PATH=$checkout/dist:$PATH" "DOCKER_CONFIG=${DOCKER_CONFIG:-$HOME/.docker}")
for name in DOCKER_{HOST,TLS_VERIFY,CERT_PATH} SSH_AUTH_SOCK TERM COLORTERM LANG TZ SSL_CERT_{FILE,DIR} NODE_EXTRA_CA_CERTS \
	{HTTP,HTTPS,NO}_PROXY {http,https,no}_proxy; do
	[[ -z ${!name:-} ]] || environment+=("$name=${!name}")
done
! have npm || environment+=("npm_config_registry=$(npm config get registry)" "npm_config_cache=$(npm config get cache)")

as_sample_user() { (cd "$sample" && env -i "${environment[@]}" "$@"); }

announce() { printf '\n$ %s\n' "$1"; }

# show LINE prints a command line and runs it.
show() {
	announce "$1"
	as_sample_user sh -c "$1"
}

tidy() {
	as_sample_user sh -c 'agentbox stop; agentbox clean --yes --volumes' >/dev/null 2>&1 || true
	rm -rf "$scratch"
}

mkdir -p "$sample"
trap tidy EXIT
as_sample_user sh -e <<'SETUP'
mkdir ~/.ssh
echo 'a sample secret' >~/.ssh/id_ed25519
echo 'TOKEN=a sample secret' >.env
echo .env >.gitignore
echo '# A sample project' >README.md
git config --global user.name 'Sample User'
git config --global user.email user@example.com
git init -q -b main && git add -A && git commit -qm 'Start the sample'
SETUP

show 'agentbox init --yes --no-agents'
has_agent=true
show 'agentbox agent update claude' || has_agent=false

if [[ -t 0 && -t 1 ]]; then
	say $'\nTry "claude", "ls -a ~" or "cat .env" in the sandbox. "exit" removes the sample.'
	show 'agentbox run' || true
	exit
fi

edit='echo "Written in the sandbox." >>README.md'
if $has_agent; then
	go build -C "$checkout" -o "$scratch/standin" ./scripts/standin
	# The agent needs only the stand-in, and this also runs in CI.
	as_sample_user agentbox net deny '*.anthropic.com' {,'*.'}{claude.com,claude.ai,github.com,githubusercontent.com} >/dev/null 2>&1
	line='agentbox run -- claude -p "Add a line to the README" --allowedTools Bash'
	announce "$line  # the real Claude Code, with a stand-in model"
	as_sample_user "$scratch/standin" "$edit" sh -c "$line"
else
	show "agentbox run -- sh -c '$edit'"
fi
show 'git --no-pager diff'
show 'grep -rs secret ~/.ssh .env'
show "agentbox run -- sh -c 'grep -rs secret ~/.ssh .env || echo The sandbox sees neither.'"
