#!/usr/bin/env bash
# Finds a Docker engine for `make run`, `make test` and `make bench`: yours if
# one answers, or else, as root on Debian, a private one.
#
#   engine.sh start           see that an engine runs, and print its address
#   engine.sh exec COMMAND... the same, then run COMMAND with DOCKER_HOST set
#   engine.sh stop            stop the private engine
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

dir=${AGENTBOX_ENGINE_DIR:-/var/tmp/agentbox-engine}
private=unix://$dir/docker.sock
base_image=debian:13-slim

answers() { docker "$@" version >/dev/null 2>&1; }

# is_ours PIDFILE: the number in a pid file may be another process's by now.
is_ours() { [[ -s $1 ]] && grep -qsaF -- "$dir/exec" "/proc/$(<"$1")/cmdline"; }

start_private() {
	if ! is_ours "$dir/pid"; then
		say "Starting a private Docker engine in $dir (\`make engine-stop\` ends it)"
		rm -f "$dir/pid" "$dir/docker.sock"
		is_ours "$dir/exec/containerd/containerd.pid" || rm -f "$dir"/exec/containerd/containerd.{pid,sock,sock.ttrpc}
		# The last three flags leave the machine's firewall and forwarding alone.
		setsid dockerd --data-root "$dir/data" --exec-root "$dir/exec" --pidfile "$dir/pid" -H "$private" \
			--iptables=false --ip-masq=false --ip-forward=false </dev/null >"$dir/log" 2>&1 9>&- &
	fi
	local deadline=$((SECONDS + 90))
	until answers -H "$private"; do
		if ((SECONDS > deadline)) || { [[ -z $(jobs -r) ]] && ! is_ours "$dir/pid"; }; then
			tail -n 5 "$dir/log" >&2
			die "The private engine did not start; its log is $dir/log"
		fi
		sleep 0.2
	done
}

# The private engine may have no way to an image registry, so its base image comes from Debian's packages.
make_base_image() {
	install_missing mmdebstrap:mmdebstrap
	say "Making $base_image from Debian's packages"
	mmdebstrap --quiet --variant=minbase trixie "$dir/base.tar" >&2
	docker -H "$private" import "$dir/base.tar" "$base_image" >/dev/null
	rm "$dir/base.tar"
}

private_is_ready() { docker -H "$private" image inspect "$base_image" >/dev/null 2>&1; }

use_private() {
	if ! private_is_ready; then
		can_install || die "No Docker engine answers. Start Docker, or run this as root on Debian to get a private engine."
		mkdir -p "$dir"
		[[ -O $dir && ! -L $dir ]] || die "$dir belongs to another user; remove it, or set AGENTBOX_ENGINE_DIR"
		chmod 755 "$dir"
		exec 9>"$dir/lock"
		flock 9
		start_private
		private_is_ready || make_base_image
	fi
	echo "$private"
}

start() {
	if [[ ${DOCKER_HOST:-} == "$private" ]]; then
		use_private
		return
	fi
	# Where the package starts the system's own engine, that one is used.
	if [[ -z ${DOCKER_HOST:-} ]] && ! answers && can_install; then
		install_missing dockerd:docker.io iptables:iptables mmdebstrap:mmdebstrap
		have docker || install_missing docker:docker-cli
	fi
	if answers; then
		docker context inspect --format '{{.Endpoints.docker.Host}}'
	elif [[ -n ${DOCKER_HOST:-} ]]; then
		die "No Docker engine answers at DOCKER_HOST=$DOCKER_HOST. Start it, or unset the variable."
	else
		say "Your Docker does not answer; using the private engine at $private"
		use_private
	fi
}

stop() {
	if ! is_ours "$dir/pid"; then
		say "No private engine runs in $dir"
		return
	fi
	kill "$(<"$dir/pid")"
	while is_ours "$dir/pid"; do sleep 0.2; done
	say "Stopped the private engine; its images stay in $dir"
}

case ${1:-} in
start | stop) "$1" ;;
exec)
	shift
	DOCKER_HOST=$("$0" start)
	export DOCKER_HOST
	exec "$@"
	;;
*) die "usage: $0 start | exec COMMAND... | stop" ;;
esac
