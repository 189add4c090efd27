#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

token_type=bpe
vocab_size=500
lexicon=
usage="Learns tokens from a data directory's text, and writes LANG/bpe.model and LANG/tokens.txt.
Usage: make_lang.sh [options] DATA_DIR LANG
  --token-type TYPE  bpe, unigram, char or word ($token_type).
  --vocab-size N     Tokens, the special ones included ($vocab_size).
  --lexicon FILE     Take the phones of this pronunciation dictionary as the tokens instead."
parse_options "$usage" 2 "$@"

require_tools bpe-train cat-text
if [[ -n $lexicon ]]; then
  require_files "$lexicon"
  # Each phone is a word to bpe-train. Comments are no phones, nor are the numbers after the word:
  # a probability, or that and three about silence.
  phones=$(cat-text --plain-spaces -- "$lexicon" | awk '
    /^[ \t]*(;;;|##)/ { next }
    { sub(/[ \t]#([ \t].*)?$/, "") }
    NF > 1 {
      four = $2 " " $3 " " $4 " " $5 " "
      if (NF > 5 && four ~ /^([0-9.]+([eE]-[0-9]+)? )+$/ && ($3 $4 $5) ~ /\./)
        $2 = $3 = $4 = $5 = ""
      else if (NF > 2 && $2 ~ /^(1|[01]?\.[0-9]+|[0-9.]+[eE]-[0-9]+)$/) $2 = ""
      $1 = NR
      print
    }')
  num_phones=$(cut -d ' ' -f 2- <<<"$phones" | tr ' ' '\n' | sort -u | grep -c .) ||
    die "$lexicon has no pronunciations."
  bpe-train --model-type=word --vocab-size=$((num_phones + 3)) - "${arguments[1]}" <<<"$phones"
  exit
fi
exec bpe-train --model-type="$token_type" --vocab-size="$vocab_size" "${arguments[0]}/text" \
  "${arguments[1]}"
