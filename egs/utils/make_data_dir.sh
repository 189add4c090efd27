#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

usage="Writes a data directory's wav.scp, text, utt2spk and spk2utt, in place of its old tables.
Usage: make_data_dir.sh LIST DATA_DIR
Each line of LIST has four fields between tabs: utterance, speaker, audio file or pipe, words."
parse_options "$usage" 2 "$@"
list=${arguments[0]} data=${arguments[1]}

require_files "$list"
require_tools cat-text combine-data-dirs
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cat-text -- "$list" >"$scratch/list"
grep -q . "$scratch/list" || die "$list has no utterances for $data."
problem=$(awk -F '\t' '
  NF == 0 { next }
  NF != 4 || $1 !~ /^[^ ]+$/ || $2 !~ /^[^ ]+$/ || $3 == "" {
    print NR ": expected an utterance, a speaker, audio and words, between tabs."; exit
  }
  seen[$1]++ { print NR ": the utterance " $1 " appears twice."; exit }' <"$scratch/list")
[[ -z $problem ]] || die "$list:$problem"

data=$scratch awk -F '\t' 'NF > 0 {
  print $1, $2 > (ENVIRON["data"] "/utt2spk")
  print $1, $3 > (ENVIRON["data"] "/wav.scp")
  print $1 ($4 == "" ? "" : " " $4) > (ENVIRON["data"] "/text")
}' "$scratch/list"
combine-data-dirs "$scratch" "$data"
