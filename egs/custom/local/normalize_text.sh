#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

text=auto
lang=
language=
usage="Treats the transcripts of DATA/{train,dev,test} alike, as those of train need.
Usage: normalize_text.sh [options] DATA
  --text MODE      plain removes punctuation and capitals, keep changes nothing, and auto is plain
                   for prose ($text).
  --language CODE  Whose rules of letter case apply.
  --lang DIR       A tokeniser. Unless the mode is keep, the text takes the case that it spells."
parse_options "$usage" 1 "$@"
data=${arguments[0]}

[[ $text != keep ]] || exit 0
require_tools normalize-text bpe-encode
make_scratch "$data" text

# settings CASE PUNCTUATION
settings() {
  printf '%s\n' --unicode-form=nfc "--case=$1" "--punctuation=$2" --tags=keep \
    ${language:+"--language=$language"}
}

# normalize CASE PUNCTUATION: filters a text table.
normalize() { normalize-text --config=<(settings "$@") - -; }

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
  settings "$case" "$punctuation" >"$scratch/normalization.conf"
  replace_all "$data/$part" "$scratch"/{text,normalization.conf}
done
