#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

url=https://www.openslr.org/resources
checksums=$egs/librispeech/local/checksums.txt
usage="Downloads parts of LibriSpeech into DIR/LibriSpeech, and its language models into DIR/lm. LIST
has names such as dev-clean or 4-gram.arpa.gz, between commas. What is there already is skipped, and
an interrupted download resumes. An archive is removed once it is unpacked.
Usage: download.sh [options] LIST DIR
  --url URL         OpenSLR or a mirror of it ($url).
  --checksums FILE  Lines of an MD5 sum and a path under that URL (local/checksums.txt)."
parse_options "$usage" 2 "$@"
read -ra names <<<"${arguments[0]//,/ }"
dir=$(realpath -m -- "${arguments[1]}")

require_files "$checksums"
declare -A md5_of path_of
require_tools cat-text
sums=$(cat-text --plain-spaces -- "$checksums")
while read -r md5 path; do
  [[ -n $path ]] || continue
  name=$(basename -- "$path" .tar.gz)
  md5_of[$name]=$md5 path_of[$name]=$path
done <<<"$sums"
for name in "${names[@]}"; do
  [[ -n ${path_of[$name]:-} ]] || die "'$name' cannot be downloaded. These can:" \
    "$(printf '%s\n' "${!path_of[@]}" | sort | paste -s -d ' ')."
done

# fetch NAME FILE
fetch() {
  log "Downloading ${url%/}/${path_of[$1]}"
  interruptible "$egs/utils/download.sh" "${url%/}/${path_of[$1]}" "${md5_of[$1]}" "$2"
}

# The part is moved into place last, so one that is there is whole.
unpack() {
  local part=$1 archive=$2 unpacked=$dir/downloads/$1.unpacking file
  rm -rf -- "$unpacked"
  mkdir -p -- "$unpacked" "$dir/LibriSpeech"
  if ! interruptible tar -xzf "$archive" -C "$unpacked" --no-same-owner ||
    [[ ! -d $unpacked/LibriSpeech/$part ]]; then
    rm -rf -- "$unpacked"
    die "Cannot unpack LibriSpeech/$part from $archive, which is kept. Is the disk full?"
  fi
  for file in "$unpacked"/LibriSpeech/*.TXT; do
    [[ ! -f $file || -e $dir/LibriSpeech/${file##*/} ]] || mv -- "$file" "$dir/LibriSpeech"
  done
  mv -T -- "$unpacked/LibriSpeech/$part" "$dir/LibriSpeech/$part"
  rm -rf -- "$unpacked" "$archive"
}

lock_downloads "$dir"
for name in "${names[@]}"; do
  if [[ ${path_of[$name]} != *.tar.gz ]]; then
    [[ -f $dir/lm/$name ]] || fetch "$name" "$dir/lm/$name"
  elif [[ ! -d $dir/LibriSpeech/$name ]]; then
    fetch "$name" "$dir/downloads/$name.tar.gz"
    unpack "$name" "$dir/downloads/$name.tar.gz"
  fi
done
