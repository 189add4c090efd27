#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Writes DATA/{train,dev,test} from AN4, as WAV, FLAC or SPHERE. Dev takes every ninth training
speaker in sorted order, from the fifth; or the speakers of the dev set that is there.
Usage: prepare_data.sh CORPUS DATA"
parse_options "$usage" 2 "$@"
corpus=$(realpath -m -- "${arguments[0]}") data=${arguments[1]}

require_files "$corpus"/etc/an4_{train,test}.{fileids,transcription}
require_tools cat-text

# Prints make_data_dir.sh's list for the official part $1. A line of the .fileids file reads
# "an4_clstk/fash/an251-fash-b", and one of the transcription "<s> YES </s> (an251-fash-b)".
list_part() {
  local transcription=$corpus/etc/an4_$1.transcription line_number=0
  local line file name speaker audio words
  local -A words_of
  cat-text --plain-spaces -- "$transcription" >"$lists/$1.transcription"
  cat-text --trim -- "$corpus/etc/an4_$1.fileids" >"$lists/$1.fileids"
  while read -r line; do
    ((++line_number))
    [[ $line == *[^[:space:]]* ]] || continue
    [[ $line =~ ^(.*)\(([^\(\)]+)\)[[:space:]]*$ ]] ||
      die "$transcription:$line_number: expected words, then the utterance in parentheses."
    line=${BASH_REMATCH[1]//<s>/}
    read -ra words <<<"${line//<\/s>/}"
    words_of[${BASH_REMATCH[2]}]=${words[*]}
  done <"$lists/$1.transcription"

  while read -r file; do
    name=${file##*/} speaker=${file%/*}
    speaker=${speaker##*/}
    [[ -n ${words_of[$name]+set} ]] || die "$transcription has no line for $name."
    for audio in "$corpus/wav/$file".{wav,flac,sph}; do
      [[ ! -f $audio ]] || break
    done
    [[ -f $audio ]] || die "$corpus/wav/$file is missing, as .wav, .flac and .sph."
    # With the speaker first, utterances and speakers sort alike.
    printf '%s\t%s\t%s\t%s\n' "$speaker-${name/-$speaker-/-}" "$speaker" "$audio" \
      "${words_of[$name]}"
  done <"$lists/$1.fileids"
}

lists=$(mktemp -d)
trap 'rm -rf -- "$lists"' EXIT
list_part train >"$lists/official_train"
list_part test >"$lists/test"
hold_out_speakers "$lists/official_train" "$data/dev" 'rank % 9 == 5' "$lists"
[[ -s $lists/dev ]] || die "$corpus has fewer than five training speakers, so dev would be empty."

for part in train dev test; do
  "$egs/utils/make_data_dir.sh" "$lists/$part" "$data/$part"
done
