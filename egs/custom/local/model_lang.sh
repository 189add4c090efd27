#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Writes a model's tokeniser as LANG/bpe.model and LANG/tokens.txt. Writes nothing if the model
has only a list of tokens, which cannot spell words.
Usage: model_lang.sh MODEL LANG"
parse_options "$usage" 2 "$@"
model=${arguments[0]} lang=${arguments[1]}

require_tools asr-info
asr-info "$model" >/dev/null

# bytes START COUNT
bytes() { dd "if=$model" iflag=skip_bytes,count_bytes "skip=$1" "count=$2" bs=64K status=none; }

# A safetensors file is the length of a JSON header, the header, and the tensors.
header_size=$(($(od -An -N 8 -t u8 --endian=little -- "$model")))
pattern='"tokenizer\.model": *\{[^}]*"data_offsets": *\[([0-9]+), *([0-9]+)\]'
[[ $(bytes 8 "$header_size") =~ $pattern ]] || die "$model has no tokeniser."
start=$((8 + header_size + BASH_REMATCH[1])) size=$((BASH_REMATCH[2] - BASH_REMATCH[1]))
[[ $(bytes "$start" 5) != '<blk>' ]] || exit 0

mkdir -p -- "$lang"
bytes "$start" "$size" >"$lang/bpe.model"
# The protocol buffer begins with the pieces. Each is a field 1 (the byte 10, and a length), whose
# own field 1 is its spelling.
od -An -v -t u1 -- "$lang/bpe.model" | awk '
  function read_length(    value, scale) {
    for (scale = 1; byte[++at] >= 128; scale *= 128) value += (byte[at] - 128) * scale
    return value + byte[at++] * scale
  }
  { for (i = 1; i <= NF; i++) byte[n++] = $i + 0 }
  END {
    for (at = 0; byte[at] == 10; at = end) {
      end = read_length()
      end += at
      for (left = read_length(); left > 0; left--) printf "%c", byte[at++]
      print "", id++
    }
  }' >"$lang/tokens.txt"
