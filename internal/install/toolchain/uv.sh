#!/bin/sh
# This is `uv` and `uvx` in a sandbox. Debian has no uv, so the first call installs its
# maker's wheel in the sandbox's home, from the index that the python preset allows.
set -eu
home=$HOME/.local/share/agentbox/uv

if [ ! -x "$home/bin/uv" ]; then
	mkdir -p "${home%/*}"
	(
		flock 9
		[ ! -x "$home/bin/uv" ] || exit 0
		echo "agentbox: installing uv, once for this project" >&2
		rm -rf "$home" "$home.new"
		if ! log=$(cd / && /usr/bin/python3 -m pip install --only-binary :all: --no-deps --no-user \
			--retries 1 --timeout 15 --target "$home.new" uv 2>&1); then
			printf '%s\n' "$log" | tail -n 3 >&2
			echo "agentbox: cannot download uv (\`agentbox net log\` on the host may say why); python3, pip and \`python3 -m venv\` work without it" >&2
			exit 127
		fi
		mv "$home.new" "$home"
	) 9>"$home.lock" </dev/null
fi
exec "$home/bin/${0##*/}" "$@"
