# shellcheck shell=bash
# What the development scripts share. Source it.

say() { printf '%s\n' "$*" >&2; }

die() {
	say "$*"
	exit 1
}

have() { command -v "$1" >/dev/null; }

can_install() { [[ $EUID -eq 0 ]] && have apt-get; }

# install_missing PROGRAM:PACKAGE... installs the Debian package of each program that is not on PATH.
install_missing() {
	local pair packages=()
	for pair in "$@"; do
		have "${pair%%:*}" || packages+=("${pair#*:}")
	done
	[[ ${#packages[@]} -gt 0 ]] || return 0
	can_install || die "Please install: ${packages[*]}"
	say "Installing with apt-get: ${packages[*]}"
	apt-get update -qq >&2
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 \
		--no-install-recommends "${packages[@]}" >/dev/null
}
