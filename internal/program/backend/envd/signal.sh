# shellcheck shell=sh
# Arguments: a signal's name, a pid, and who gets the signal: the "process", its "descendants", or "both".
signal=$1 top=$2 who=$3

descendants() {
	# A process that is about to be killed must start no more.
	[ "$signal" = KILL ] && kill -s STOP "$1"
	for file in /proc/[0-9]*/stat; do
		read -r stat <"$file" || continue
		# shellcheck disable=SC2086 # after the name come the state and the parent
		set -- "$1" ${stat##*) }
		if [ "$3" = "$1" ]; then
			echo "${stat%% *}"
			descendants "${stat%% *}"
		fi
	done
}

[ -e "/proc/$top" ] || exit 3
[ "$who" = process ] || below=$(descendants "$top" 2>/dev/null)
[ "$who" = descendants ] || kill -s "$signal" "$top" || exit
for pid in $below; do
	kill -s "$signal" "$pid" 2>/dev/null # it may have ended
done
exit 0
