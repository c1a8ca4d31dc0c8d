#!/usr/bin/env bash
# packages.sh FOLDER: unpacks the .tar.gz and the .deb in that folder, and runs the command from each.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

mkdir "$scratch/tar"
tar --extract --file "$1"/reprocs-*.tar.gz --directory "$scratch/tar" --strip-components=1
dpkg-deb --extract "$1"/reprocs_*.deb "$scratch/deb"
version=$(dpkg-deb --field "$1"/reprocs_*.deb Version)
[[ $(dpkg-deb --field "$1"/reprocs_*.deb Depends) == *libcsv* ]] || fail "the .deb does not depend on libcsv"

for prefix in "$scratch/tar" "$scratch/deb/usr"; do
  for file in include/reprocs/reprocs.hpp share/cmake/reprocs/reprocs-config.cmake share/pkgconfig/reprocs.pc; do
    [[ -f $prefix/$file ]] || fail "$prefix lacks $file"
  done
  [[ $(ldd "$prefix/bin/reprocs") == *libcsv.so* ]] || fail "libcsv must be linked dynamically"
  [[ $("$prefix/bin/reprocs" --version) == *"$version"* ]] || fail "--version does not say $version"
  "$prefix/bin/reprocs" demo
done
echo "Both packages run."
