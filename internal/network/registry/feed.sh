#!/bin/sh
# Links each file of a read-only host cache into the sandbox's own, since most
# package managers know only one cache. What they download lands beside the links.
set -eu
from=$1 to=$2 marker=$3
shift 3

# A large cache takes seconds, so this is done once in a while.
[ -z "$(find "$marker" -mmin -720 2>/dev/null)" ] || exit 0

mkdir -p "$to"
find "$to" -xtype l -delete
# It fails for a file that is there already or unreadable, and links the rest.
cp --recursive --symbolic-link --no-clobber --no-preserve=mode "$from/." "$to" 2>/dev/null || true
for pattern; do
  find "$to" -type l -path "*/$pattern" -delete
done
touch "$marker"
