#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/activate.sh"

usage="Packs a finished build as a tarball and, where its libraries are Debian's or Ubuntu's, a .deb.
Usage: tools/package.sh [DIR]   Writes them to DIR, by default the build folder."

die() {
  echo "package.sh: $*" >&2
  exit 1
}

[[ ${1:-} != --help ]] || { echo "$usage" && exit; }
(($# <= 1)) || die "Expected at most one folder. See --help."
out=$(realpath -m -- "${1:-$JEBENA_BUILD}")
cache=$JEBENA_BUILD/CMakeCache.txt
[[ -f $cache ]] || die "$JEBENA_BUILD holds no build. Run 'make package'."
! grep -q -E '^CMAKE_CXX_FLAGS[A-Z_]*:.*-m(arch|cpu|avx|fma)' "$cache" ||
  die "This build is for one kind of processor. Build without -march and the like: the kernels" \
    "choose their vector instructions at run time anyway."
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$cache")

umask 022
mkdir -p -- "$out"
work=$(mktemp -d "$out/package.XXXXXX")
trap 'rm -rf -- "$work"' EXIT
cd -- "$work"
DESTDIR='' cmake --install "$JEBENA_BUILD" --prefix "$work/root/usr" --strip >/dev/null
chmod -R go+rX,go-w root

# Prints the packages that hold the libraries which these files need.
packages_for() {
  dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -lroot/usr/lib "$@" |
    sed -n 's/^shlibs:Depends=//p'
}

# MPI and CUDA are loaded only when used, so they are no hard dependencies.
write_deb() {
  local depends recommends="flite, espeak-ng, curl" deb
  mkdir -p debian root/DEBIAN root/usr/share/doc/jebena
  printf 'Source: jebena\n\nPackage: jebena\nArchitecture: any\n' >debian/control
  depends=$(packages_for root/usr/bin/* root/usr/lib/libjebena{,_protobuf}.so)
  [[ ! -e root/usr/lib/libjebena_mpi.so ]] || recommends+=", openmpi-bin"
  cp -- "$JEBENA_ROOT/LICENSE" root/usr/share/doc/jebena/copyright
  cat >root/DEBIAN/control <<END
Package: jebena
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Jebena} <${DEBEMAIL:-jebena@localhost}>
Section: science
Priority: optional
Installed-Size: $(du -s -k root/usr | cut -f 1)
Depends: $depends
Recommends: $recommends
Suggests: ffmpeg, slurm-client
Description: end-to-end speech recognition toolkit
 Tools in Kaldi's style that prepare data, train Zipformers and Conformers, and
 transcribe audio; a library for C and C++; and recipes, in /usr/share/jebena/egs.
END
  echo "activate-noawait ldconfig" >root/DEBIAN/triggers
  deb=jebena_${version}_$(dpkg --print-architecture).deb
  dpkg-deb --root-owner-group -Zgzip --build root "$deb" >/dev/null
  mv -- "$deb" "$out"
  echo "Wrote $out/$deb."
  echo "$depends" >root/usr/share/jebena/DEPENDS
  rm -r root/usr/share/doc
}

if [[ -d $JEBENA_ENV/conda-meta ]]; then
  echo "package.sh: There will be no .deb, and the tarball needs the libraries in $JEBENA_ENV." >&2
elif ! command -v dpkg-shlibdeps >/dev/null; then
  echo "package.sh: There will be no .deb, which needs Debian's dpkg-dev." >&2
else
  write_deb
fi

name=jebena-$version-linux-$(uname -m)
mv root/usr "$name"
tar --owner=0 --group=0 --sort=name -czf "$name.tar.gz" "$name"
mv -- "$name.tar.gz" "$out"
echo "Wrote $out/$name.tar.gz."
