#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

order=3
lang=
usage="Estimates a language model from a data directory's text, less its speed-perturbed copies,
which would hide how rare each n-gram is.
Usage: make_lm.sh [options] DATA_DIR ARPA
  --order N   Words or pieces in the longest n-grams ($order).
  --lang DIR  Model the pieces of this tokeniser, which can spell new words, instead of words."
parse_options "$usage" 2 "$@"

require_files "${arguments[0]}/text"
require_tools cat-text ngram-train
[[ ! ${arguments[1]} -ef ${arguments[0]}/text ]] || die "The model would replace its own text."
mkdir -p -- "$(dirname -- "${arguments[1]}")"
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cat-text --trim --plain-spaces -- "${arguments[0]}/text" >"$scratch/all"
# An id such as sp1-001 is a copy only if there is an original.
awk 'NR == FNR { ids[$1]; next }
  { original = $1 }
  !(sub(/^sp[0-9]+(\.[0-9]+)?-/, "", original) && original in ids)' \
  "$scratch/all" "$scratch/all" |
  if [[ -n $lang ]]; then bpe-encode "$lang"; else cat; fi >"$scratch/text"
interruptible ngram-train --order="$order" "$scratch/text" "${arguments[1]}"
