#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

revision=b567d132f43304e70a2b2eca6077f22255311812
url=https://github.com/cmusphinx/an4/archive/$revision.tar.gz
checksum=8b0b944302bdb16cd2bb7a270ba951f6851ebf772b6752420fbce95b667bda6b
usage="Downloads CMU's AN4 corpus, checks it, and unpacks it as DIR.
Usage: download.sh [options] DIR
  --url URL       A gzipped tar file with the corpus in one top folder (GitHub's cmusphinx/an4, at
                  revision ${revision:0:7}).
  --checksum SUM  Of its files (that revision's); '' accepts any."
parse_options "$usage" 1 "$@"
corpus=$(realpath -m -s -- "${arguments[0]}")

# Of the files, since GitHub does not promise to pack a revision into the same bytes each time.
sum_of() (
  cd -- "$1"
  find . ! -type d -print0 | sort -z | xargs -0 sha256sum -- | sha256sum | cut -d ' ' -f 1
)

require_tools sha256sum
if [[ -e $corpus && -n $(ls -A -- "$corpus") ]]; then
  [[ -f $corpus/etc/an4_train.fileids ]] || die "$corpus is in the way, and is not a copy of AN4."
  [[ -z $checksum || $(sum_of "$corpus") == "$checksum" ]] ||
    die "$corpus is in the way, and differs from the published AN4. Move it, and to use it as it" \
      "is, name it with --corpus."
  exit
fi
make_scratch "${corpus%/*}" "${corpus##*/}"
remedy="Get a copy of AN4 and name it with --corpus."
archive=$scratch/download/an4.tar.gz
interruptible "$egs/utils/download.sh" --attempts 3 --remedy "$remedy" "$url" any "$archive"
mkdir -- "$scratch/an4"
if ! tar -xzf "$archive" -C "$scratch/an4" --strip-components=1 --no-same-owner \
  2>/dev/null || [[ ! -f $scratch/an4/etc/an4_train.fileids ]]; then
  die "Cannot unpack AN4 from $url: the file is damaged or the disk is full. $remedy"
fi
sum=$(sum_of "$scratch/an4")
[[ -z $checksum || $sum == "$checksum" ]] ||
  die "The files from $url have the checksum $sum, and not $checksum. $remedy"
mv -T -- "$scratch/an4" "$corpus"
