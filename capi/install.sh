#!/bin/sh
# Installs the C library that cargo has built. Usage: capi/install.sh target/release PREFIX
set -eu

usage='usage: capi/install.sh BUILD-FOLDER PREFIX'
built=${1:?$usage} prefix=${2:?$usage} here=$(dirname "$0")

install -d "$prefix/include" "$prefix/lib/pkgconfig"
install -m 644 "$here/include/mirkit.h" "$prefix/include"
install -m 644 "$here/mirkit.pc" "$prefix/lib/pkgconfig"
install -m 644 "$built/libmirkit.a" "$prefix/lib"
for shared in "$built/libmirkit.so" "$built/libmirkit.dylib"; do
  if [ -e "$shared" ]; then install "$shared" "$prefix/lib"; fi
done
