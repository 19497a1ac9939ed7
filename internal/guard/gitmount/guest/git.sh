#!/bin/sh
# Runs the image's git with rename.c loaded, which is compiled once per project.
source=/opt/agentbox/git/rename.c
cache=$HOME/.cache/agentbox/git
library=/tmp/.agentbox-git-${USER-}.so # LD_PRELOAD cannot hold the spaces that $HOME may have

compile() {
	mkdir -p "$cache" && cc -shared -fPIC -nostdlib -o "$cache/$$" "$source" &&
		mv -f "$cache/$$" "$cache/rename.so" && cp "$source" "$cache/"
}

if [ ! -e "$library" ]; then
	{ cmp -s "$source" "$cache/rename.c" || compile; } && cp "$cache/rename.so" "$library.$$" && mv -f "$library.$$" "$library"
fi </dev/null >/dev/null 2>&1

# shellcheck disable=SC3067 # dash and busybox know -O
if [ -O "$library" ] && [ -x "$library" ]; then
	case :${LD_PRELOAD-}: in
	*:"$library":*) ;;
	*) export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$library" ;;
	esac
fi
for git in /usr/local/bin/git /usr/bin/git; do
	[ -x "$git" ] && exec "$git" "$@"
done
echo "git is not installed in the sandbox's image" >&2
exit 127
