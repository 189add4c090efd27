#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

usage="Writes DATA/{train,dev,test} from the output of synthesize.sh.
Usage: prepare_data.sh CORPUS DATA"
parse_options "$usage" 2 "$@"
corpus=$(realpath -m -- "${arguments[0]}") data=${arguments[1]}

require_files "$corpus"/{train,dev,test}.tsv
list=$(mktemp)
trap 'rm -f -- "$list"' EXIT
for part in train dev test; do
  cat-text -- "$corpus/$part.tsv" |
    prefix=$corpus/ awk -F '\t' -v OFS='\t' 'NF > 0 { $3 = ENVIRON["prefix"] $3; print }' >"$list"
  "$egs/utils/make_data_dir.sh" "$list" "$data/$part"
done
