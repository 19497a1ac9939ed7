#!/bin/bash
# This is `mise` in a sandbox. mise links its shims (node, python...) to the mise on PATH, so
# they all pass through here: a pin that changed is installed first, and one that cannot be
# downloaded costs one message, after which the image's own tool runs.

# agentbox fills in the words in capitals.
mise=BIN_PATH/mise/current/bin/mise
notes=$HOME/NOTES_FOLDER
pin_files=(PIN_FILES)

# Succeeds if a pin file, here or above, differs in time from the note of its last install.
pins_changed() {
	local dir=$PWD name pin
	changed=()
	while [[ $dir ]]; do
		for name in "${pin_files[@]}"; do
			pin=$dir/$name
			if [[ -f $pin && ($pin -nt $notes/seen$pin || $pin -ot $notes/seen$pin) ]]; then changed+=("$pin"); fi
		done
		dir=${dir%/*}
	done
	((${#changed[@]}))
}

download() {
	echo "agentbox: installing the tool versions that this project pins" >&2
	# Better the image's tool now than a long wait, or a build from source.
	local quick=(AGENTBOX_WITHIN_MISE=1 MISE_HTTP_RETRIES=0 MISE_HTTP_TIMEOUT=15s MISE_FETCH_REMOTE_VERSIONS_TIMEOUT=6s MISE_PYTHON_COMPILE=false MISE_NODE_COMPILE=false)
	if [[ -t 2 ]]; then
		env "${quick[@]}" "$mise" install --yes >&2
	else
		env "${quick[@]}" "$mise" install --yes >/dev/null 2>&1
	fi
}

missing() { AGENTBOX_WITHIN_MISE=1 MISE_OFFLINE=true "$mise" ls --current --missing --no-header 2>/dev/null; }

# It runs in a subshell, with no input, and leaves stdout to the command that follows.
install_pins() (
	trap 'exit 130' INT # leaves no note, so the next call tries again
	mkdir -p "$notes" && exec 9>"$notes/lock" && flock 9 && pins_changed || exit 0
	rm -f "$notes/failed"
	if ! tools=$(missing) || [[ $tools ]]; then
		if ! download 9>&-; then
			touch "$notes/failed"
			tools=$(missing | cut -d ' ' -f 1 | paste -s -d ' ')
			echo "agentbox: cannot install the pinned ${tools:-tools}, so the image's own are used; \`mise install\` in the sandbox tries again and says why" >&2
		fi
	fi
	for pin in "${changed[@]}"; do mkdir -p "$notes/seen${pin%/*}" && touch -r "$pin" "$notes/seen$pin"; done
	exit 0
) </dev/null

if [[ ! -x $mise ]]; then
	echo "agentbox: mise is not installed; run \`agentbox agent update mise\` on the host" >&2
	exit 127
fi

# A shim's children inherit its offline mode, which must not bind a mise that they run.
if [[ $AGENTBOX_MISE_SHIM ]]; then unset AGENTBOX_MISE_SHIM MISE_OFFLINE; fi

if [[ ${0##*/} != mise ]]; then
	# An install that runs a shim must not wait for itself.
	if [[ ! $AGENTBOX_WITHIN_MISE ]] && pins_changed; then install_pins || exit; fi
	# Otherwise each call would look a missing tool up again, and warn.
	[[ $MISE_OFFLINE ]] || export AGENTBOX_MISE_SHIM=1 MISE_OFFLINE=true
elif [[ $1 == --install-pins ]]; then # before a session
	if [[ -e $notes/failed && $(find "$notes/failed" -mtime +0) ]]; then rm -rf "$notes/seen"; fi
	if pins_changed; then install_pins || exit; fi
	exit 0
else
	export AGENTBOX_WITHIN_MISE=1
fi
exec -a "$0" "$mise" "$@"
