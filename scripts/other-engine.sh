#!/usr/bin/env bash
# Runs a command beside a private Podman, rootless Docker or Docker 26. It needs root on Debian.
#
#   other-engine.sh podman|podman-rootless|docker-rootless|docker-26 COMMAND...
#
# COMMAND gets DOCKER_HOST. The engine has its own processes, mounts and network,
# so it leaves the machine's engine alone, and nothing of it outlives COMMAND but its images.
# COMMAND shares that network, as on the engine's own machine, and slirp4netns leads out of it.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

[[ $# -ge 2 && $1 =~ ^(podman|podman-rootless|docker-rootless|docker-26)$ ]] ||
	die "usage: $0 podman|podman-rootless|docker-rootless|docker-26 COMMAND..."
engine=$1
shift
dir=${AGENTBOX_ENGINES_DIR:-/var/tmp/agentbox-engines}/$engine
socket=$dir/run/engine.sock
subnet=10.0.9 # not the default of slirp4netns, which rootless engines use inside
uid=1001      # the user of the engine tests

# as_user COMMAND... becomes the rootless engine's user, whose account exists only in this mount namespace.
as_user() {
	{
		grep -v "^[^:]*:[^:]*:$uid:" /etc/passwd
		echo "tester:x:$uid:$uid::$dir/home:/bin/sh"
	} >"$dir/passwd"
	echo tester:500000:65536 >"$dir/subids"
	mount --bind "$dir/passwd" /etc/passwd
	mount --bind "$dir/subids" /etc/subuid
	mount --bind "$dir/subids" /etc/subgid
	# The user's slirp4netns needs this device, which not every machine opens to users.
	mount -t tmpfs tmpfs /dev/net
	mknod -m 666 /dev/net/tun c 10 200
	install -d -o $uid -g $uid "$dir/home" "$dir/run" /run/user/$uid
	exec setpriv --reuid $uid --regid $uid --clear-groups env HOME="$dir/home" USER=tester XDG_RUNTIME_DIR=/run/user/$uid "$@"
}

# For the test of `runtime`, Docker 26 also has gVisor, and the others know runc as second-runc.
configure_podman() {
	# The default limits need CAP_SYS_RESOURCE, and crun refuses hybrid cgroups.
	cat >"$dir/containers.conf" <<-END
		[containers]
		default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=4096:4096"]
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "file"
		runtime = "runc"
		[engine.runtimes]
		second-runc = ["$(command -v runc)"]
	END
	# Docker trusts a registry on the loopback unasked.
	printf '[[registry]]\nlocation = "127.0.0.1"\ninsecure = true\n' >"$dir/registries.conf"
	export CONTAINERS_CONF=$dir/containers.conf CONTAINERS_REGISTRIES_CONF=$dir/registries.conf STORAGE_DRIVER=overlay
}

serve() {
	local podman=(podman system service --time 0 "unix://$socket")
	local dockerd=(dockerd -H "unix://$socket" --config-file "$dir/daemon.json" --iptables=false --ip-masq=false --ip-forward=false)
	echo '{"runtimes": {"second-runc": {"path": "runc"}}}' >"$dir/daemon.json"
	mount -t tmpfs -o mode=755 tmpfs /run
	mount --bind "$dir/resolv.conf" /etc/resolv.conf
	ip link set lo up
	cd "$dir" # Podman leaves files in its working folder
	case $engine in
	podman)
		configure_podman
		mkdir -p "$dir/lib" "$dir/cni" /etc/cni
		mount --bind "$dir/lib" /var/lib
		mount --bind "$dir/cni" /etc/cni
		exec "${podman[@]}"
		;;
	podman-rootless)
		configure_podman
		as_user "${podman[@]}"
		;;
	docker-rootless)
		as_user rootlesskit --net=slirp4netns --mtu=65520 --disable-host-loopback --copy-up=/etc --copy-up=/run --propagation=rslave "${dockerd[@]}" --rootless
		;;
	docker-26)
		# In a root of its own, the engine shares only /tmp with the machine, like one in a virtual machine.
		mount --bind "$dir/root" "$dir/root"
		cd "$dir/root"
		mkdir -p old ".$dir/run"
		# Without this flag, Debian's runsc mistakes every network namespace of a recent kernel for the host's.
		echo '{"runtimes": {"runsc": {"path": "runsc", "runtimeArgs": ["--network=none"]}}}' >".$dir/daemon.json"
		cp "$dir/resolv.conf" etc
		mount -t proc proc proc
		mount -t tmpfs tmpfs run
		for shared in /sys /dev /tmp "$dir/run"; do mount --rbind "$shared" ".$shared"; done
		pivot_root . old
		cd /
		umount --lazy /old
		exec "${dockerd[@]}" --cgroup-parent agentbox-docker-26
		;;
	esac
}

# The first process of the engine's namespace reaps orphans, and the kernel ends what is left when it exits.
if [[ $1 == --serve ]]; then
	serve &
	server=$!
	trap 'kill $server; wait $server; exit' TERM
	wait $server
	exit
fi

install_engine() {
	install_missing ip:iproute2 iptables:iptables slirp4netns:slirp4netns
	case $engine in
	podman*) install_missing podman:podman runc:runc newuidmap:uidmap /usr/lib/podman/netavark:netavark /usr/lib/podman/aardvark-dns:aardvark-dns ;;
	docker-rootless) install_missing dockerd:docker.io rootlesskit:rootlesskit newuidmap:uidmap ;;
	docker-26)
		[[ ! -x $dir/root/usr/bin/runsc ]] || return 0
		install_missing mmdebstrap:mmdebstrap
		say "Installing Debian 13's Docker in $dir/root"
		rm -rf "$dir/new" "$dir/root"
		mmdebstrap --quiet --variant=apt --include=docker.io,mount,runsc trixie "$dir/new" >&2
		mv "$dir/new" "$dir/root"
		;;
	esac
}

stop() {
	local first
	[[ -z ${way_out:-} ]] || kill "$way_out" || true
	first=$(ps -o pid= --ppid "$namespace") && kill "${first// /}"
	timeout 30 tail --pid "$namespace" --sleep-interval 0.2 -f /dev/null || kill -KILL "$namespace"
	wait "$namespace" || true
}

can_install || die "Run this as root on Debian."
umask 022
mkdir -p "$dir"
[[ -O ${dir%/*} && ! -L ${dir%/*} ]] || die "${dir%/*} belongs to another user; remove it, or set AGENTBOX_ENGINES_DIR"
exec 9>"$dir/lock"
flock 9
install_engine
rm -rf "$dir/run"
mkdir "$dir/run"
echo "nameserver $subnet.3" >"$dir/resolv.conf"

env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin AGENTBOX_ENGINES_DIR="${dir%/*}" \
	setsid unshare --pid --kill-child --mount-proc --net --uts --ipc "$0" "$engine" --serve </dev/null >"$dir/log" 2>&1 &
namespace=$!
trap stop EXIT
export DOCKER_HOST=unix://$socket
deadline=$((SECONDS + 90))
until docker version >/dev/null 2>&1; do
	if ((SECONDS > deadline)) || [[ -z $(jobs -r) ]]; then
		tail -n 5 "$dir/log" >&2
		die "$engine did not start; its log is $dir/log"
	fi
	sleep 0.2
done
if [[ $engine != *-rootless ]]; then
	chgrp docker "$socket"
	chmod 660 "$socket"
fi
slirp4netns --configure --cidr "$subnet.0/24" --mtu 65520 --disable-host-loopback "$namespace" tap0 >>"$dir/log" 2>&1 9>&- &
way_out=$!
until nsenter --target "$namespace" --net ip route | grep -q ^default; do
	kill -0 "$way_out" || die "slirp4netns did not start; its log is $dir/log"
	sleep 0.1
done
# shellcheck disable=SC2016
nsenter --target "$namespace" --net unshare --mount sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$dir/resolv.conf" "$@" 9>&-
