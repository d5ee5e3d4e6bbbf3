#!/bin/sh
# Builds the observer: build.sh COMPILER OUTPUT [FLAG...]
#
# It links against empty stand-ins for glibc, so that it asks for no symbol version and
# loads on old systems too. The same sources and compiler give the same bytes.
set -eu
cc=$1 output=$(realpath -m "$2")
shift 2
cd "$(dirname "$0")"
export LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for library in libc.so.6 libdl.so.2 libpthread.so.0; do
  "$cc" -shared -nostdlib -x c /dev/null -Wl,-soname,$library -o "$work/$library"
done
sed -n 's/^REPLACED(\(.*\), "\(.*\)")$/\2 \1/p' replaced.h |
  awk '{ names[$1] = names[$1] " " $2 ";" } END { for (v in names) print v " { global:" names[v] " };" }' | sort >"$work/versions"

# The headers of libibverbs are the same for every processor. libgcc has the atomic operations of arm64.
# A vector register that copies counts just after they were written stalls the processor.
"$cc" -std=gnu11 -O2 -flto -Wall -Wextra -Werror -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-omit-frame-pointer \
  -mgeneral-regs-only -fno-stack-protector -U_FORTIFY_SOURCE -idirafter /usr/include -DSOURCE_DIGEST="\"$(cat ./* | sha256sum | cut -c1-64)\"" \
  -shared -nostdlib -Wl,--version-script="$work/versions",-Bsymbolic-functions,--build-id=none,--no-as-needed \
  "$@" ./*.c "$work"/lib*.so.* -lgcc -o "$output"
