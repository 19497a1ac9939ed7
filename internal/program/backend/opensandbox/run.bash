# shellcheck shell=bash disable=SC2154
# Runs "$@" in a session of execd, which has no end of input, no timeout, and may drop the last
# output of a shell that exits. The _ab_ variables are set before this text.
#
# The mark and the command's pid come before its output. The mark and its status end each output.
rm -f -- "$0"
BASH_ARGV0=agentbox
exec 4<&0 5>&2 2>/dev/null

# Input comes in pieces, each after a line with its size. An empty line ends it.
feed() {
	while read -r _ab_size && [ -n "$_ab_size" ]; do
		dd bs="$_ab_size" count=1 iflag=fullblock || break
	done
}

watch() {
	[ "$_ab_timeout" = 0 ] || { sleep "$_ab_timeout" && kill -KILL -- "-$1" "$1"; } </dev/null >/dev/null 3<&- 5>&-
}

become() {
	exec 2>&5 3<&- 4<&- 5>&-
	printf '%s%010d' "$_ab_mark" "$BASHPID"
	CDPATH='' cd -- "${_ab_home:+$HOME}$_ab_dir" || exit 126
	exec env -- "$@"
}

if [ "$_ab_terminal" ]; then
	# The keys' signals reach this shell too.
	trap : INT QUIT TERM USR1 USR2
	(
		_ab_pid=$BASHPID
		(watch "$_ab_pid" &)
		become "$@"
	)
	_ab_status=$?
else
	exec 3< <(feed <&4 5>&-)
	set -m # a process group of its own
	become "$@" <&3 &
	_ab_pid=$!
	set +m
	exec 3<&-
	watch "$_ab_pid" &
	wait "$_ab_pid"
	_ab_status=$?
	kill "$!"
	printf '%s%010d' "$_ab_mark" "$_ab_status" >&5
fi
printf '%s%010d' "$_ab_mark" "$_ab_status"
exec sleep 60
