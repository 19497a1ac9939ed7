#!/bin/sh
# Installs a release of agentbox for this user, after checking its checksum. It needs no sudo.
#
#   AGENTBOX_RELEASES_URL   the releases page, such as https://HOST/OWNER/REPO/releases
#   AGENTBOX_VERSION        the version to install (default: the latest)
#   AGENTBOX_INSTALL_DIR    where to put it (default: ~/.local/bin)
set -eu

# The release workflow fills this in, in the copy that it attaches to a release.
default_releases_url=''

fail() {
	printf 'install.sh: %s\n' "$*" >&2
	exit 1
}

platform() {
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	*) fail "agentbox runs on Linux and macOS; on Windows, run this inside WSL 2" ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail "there is no build for $(uname -m); agentbox needs amd64 or arm64" ;;
	esac
	# A shell under Rosetta reports x86_64 on an Apple processor.
	if [ "$os" = darwin ] && [ "$(sysctl -n sysctl.proc_translated 2>/dev/null)" = 1 ]; then
		arch=arm64
	fi
	echo "${os}_$arch"
}

# fetch URL FILE saves a file, and prints the address that it finally came from.
fetch() {
	curl --fail --silent --show-error --location --proto-redir "=https,${1%%:*}" --retry 3 \
		--connect-timeout 20 --speed-limit 1 --speed-time 30 --write-out '%{url_effective}' --output "$2" --url "$1" ||
		fail "cannot download $1; check the address, the version and your connection"
}

# GitHub redirects /latest to the tag. On a mirror of plain files, /latest holds the tag.
latest_version() {
	address=$(fetch "$releases/latest" "$work/latest") || exit
	case $address in
	*/tag/*) echo "${address##*/}" ;;
	*) head -n 1 "$work/latest" | tr -d '[:space:]' ;;
	esac
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

main() {
	releases=${AGENTBOX_RELEASES_URL:-$default_releases_url}
	releases=${releases%/}
	dir=${AGENTBOX_INSTALL_DIR:-$HOME/.local/bin}
	[ -n "$releases" ] || fail "this copy has no release address; set AGENTBOX_RELEASES_URL, or run 'make install' in a clone"
	command -v curl >/dev/null || fail "curl is missing; install it and try again"
	target=$(platform)

	# The work folder is on the same disk as the result, so the last step is one rename.
	{ mkdir -p "$dir" && work=$(mktemp -d "$dir/.agentbox-install.XXXXXX"); } ||
		fail "cannot write to $dir; set AGENTBOX_INSTALL_DIR to a folder of yours"
	trap 'rm -rf "$work"' EXIT
	trap 'exit 130' HUP INT TERM

	version=${AGENTBOX_VERSION:-latest}
	if [ "$version" = latest ]; then version=$(latest_version); fi
	version=${version#v}
	case $version in
	'' | [!0-9]* | *[!0-9A-Za-z.+-]*) fail "that is not a version such as 1.2.3; check AGENTBOX_VERSION and $releases/latest" ;;
	esac

	archive=agentbox_${version}_$target.tar.gz
	echo "Downloading agentbox $version" >&2
	fetch "$releases/download/v$version/checksums.txt" "$work/checksums.txt" >/dev/null
	fetch "$releases/download/v$version/$archive" "$work/$archive" >/dev/null
	expected=$(awk -v name="$archive" '{ sub(/\r$/, "") } $2 == name || $2 == "*" name { print $1 }' "$work/checksums.txt")
	[ -n "$expected" ] || fail "checksums.txt does not list $archive, so nothing was installed"
	[ "$(sha256 "$work/$archive")" = "$expected" ] || fail "$archive does not match its checksum, so nothing was installed; try again"

	tar -xzof "$work/$archive" -C "$work" agentbox
	chmod 755 "$work/agentbox"
	"$work/agentbox" version >/dev/null || fail "version $version does not run on this machine, so nothing was installed"
	[ ! -d "$dir/agentbox" ] || fail "$dir/agentbox is a folder; move it away, or set AGENTBOX_INSTALL_DIR"
	mv -f "$work/agentbox" "$dir/agentbox"

	echo "Installed agentbox $version as $dir/agentbox"
	case :$PATH: in
	*:"$dir":*) ;;
	*) echo "That folder is not on your PATH. Add this to your shell's profile: export PATH=\"$dir:\$PATH\"" >&2 ;;
	esac
	echo "Next, in a project: agentbox init" >&2
}

# Called last, so that a download of this script that is cut short does nothing.
main
