#!/bin/sh
# Gives git the placeholder for GitHub's token, or says how to get one.
[ "$1" = get ] || exit 0
token=${GH_TOKEN:-${GITHUB_TOKEN:-}}
if [ -n "$token" ]; then
	printf 'username=x-access-token\npassword=%s\n' "$token"
	exit
fi
cat >&2 <<'EOF'
agentbox: this sandbox has no GitHub token. To grant one, outside the sandbox, add to .agentbox/local.yml:
  x-agentbox:
    secrets:
      GH_TOKEN: [github.com, api.github.com]
Then run `export GH_TOKEN=$(gh auth token)` and start a new sandbox. The token itself stays on the host.
EOF
# Not a prompt for a password, which an agent would wait at for ever.
echo quit=true
