#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

text=auto
lang=
usage="Treats the transcripts of DATA/{train,dev,test} alike, as those of train need.
Usage: normalize_text.sh [options] DATA
  --text MODE  plain removes punctuation and capitals, keep changes nothing, and auto is plain for
               prose ($text).
  --lang DIR   A tokeniser. Unless the mode is keep, the text takes the letter case that it spells."
parse_options "$usage" 1 "$@"
data=${arguments[0]}

[[ $text != keep ]] || exit 0
require_tools import-data bpe-encode
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

# normalize CASE PUNCTUATION: filters a text table. import-data wants a file for each row, but does
# not open it.
normalize() {
  local messages
  awk 'function cell(s) { gsub(/"/, "\"\"", s); return "\"" s "\"" }
    BEGIN { print "id,audio,text" }
    { print cell($1) ",rows.csv," cell(substr($0, length($1) + 2)) }' >"$scratch/rows.csv"
  rm -rf -- "$scratch/dir"
  messages=$(import-data "--case=$1" "--punctuation=$2" "$scratch/rows.csv" "$scratch/dir" 2>&1) ||
    die "$messages"
  cat -- "$scratch/dir/text"
}

# Other marks are no sign of prose, since transliterations use them as letters.
is_prose() {
  awk '/(\.|\?|!|。|？|！|।|؟|۔|።)("|”|“|»|」)?$/ { n++ } END { exit !(5 * n >= NR) }' \
    "$data/train/text"
}

count_unknown() {
  awk -v step=$(($(wc -l <"$data/train/text") / 5000 + 1)) 'NR % step == 0' "$data/train/text" |
    normalize "$1" "$punctuation" | bpe-encode "$lang" 2>/dev/null |
    awk '{ for (i = 2; i <= NF; i++) n += $i == "<unk>" } END { print n + 0 }'
}

case=keep punctuation=keep
if [[ $text == plain ]] || is_prose; then case=lower punctuation=remove; fi
if [[ -n $lang ]]; then
  # A run of unknown characters is one token, so only a large gain counts.
  least=$(count_unknown "$case")
  for other in lower upper; do
    unknown=$(count_unknown "$other")
    ((2 * unknown >= least)) || case=$other least=$unknown
  done
fi
[[ $case$punctuation != keepkeep ]] || exit 0

log "Normalising the transcripts with --case=$case --punctuation=$punctuation. --text keep would not."
for part in train dev test; do
  normalize "$case" "$punctuation" <"$data/$part/text" >"$scratch/text"
  cp -- "$scratch/text" "$data/$part/text"
  cp -- "$scratch/dir/normalization.conf" "$data/$part"
done
