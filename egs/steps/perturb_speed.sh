#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

speeds="0.9 1.1"
usage="Writes a data directory with the original utterances and copies at other speeds, whose
utterance and speaker names start with sp0.9- and the like. The copies are pipes in wav.scp.
Usage: perturb_speed.sh [options] SOURCE_DIR DATA_DIR
  --speeds LIST  The copies' speeds, between spaces or commas ('$speeds')."
parse_options "$usage" 2 "$@"
source_dir=${arguments[0]} data=${arguments[1]}

speeds=${speeds//,/ }
[[ $speeds =~ ^\ *([0-9]+(\.[0-9]+)?(\ +|$))+$ ]] ||
  die "--speeds must be a list of numbers such as '0.9 1.1', not '$speeds'."
require_files "$source_dir/wav.scp"
require_tools combine-data-dirs

work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
# A copy that is checked, and is plain enough for awk however the files were saved.
quietly combine-data-dirs "$source_dir" "$work/all"
mkdir "$work/original"
for table in wav.scp segments text utt2spk reco2file_and_channel normalization.conf; do
  [[ ! -e $work/all/$table ]] || mv -- "$work/all/$table" "$work/original"
done

copies=()
for speed in $speeds; do
  [[ ! $speed =~ ^1(\.0+)?$ ]] || continue
  copy=$work/sp$speed
  copies+=("$copy")
  mkdir -p "$copy"
  for path in "$work"/original/*; do
    awk -v table="${path##*/}" -v speed="$speed" -v quote="'" '
      function quoted(path) {
        gsub(quote, quote "\"" quote "\"" quote, path)
        return quote path quote
      }
      BEGIN { prefix = "sp" speed "-"; tool = "perturb-speed --speed=" speed }
      table == "normalization.conf" { print; next }
      table == "wav.scp" {
        audio = substr($0, length($1) + 2)
        $0 = $1 " " (audio ~ /\|$/ ? audio " " tool " - - |" : tool " " quoted(audio) " - |")
      }
      table == "segments" {
        $3 = sprintf("%.6f", $3 / speed)
        if ($4 != -1) $4 = sprintf("%.6f", $4 / speed)
      }
      table != "wav.scp" && table != "text" { $2 = prefix $2 }
      { print prefix $0 }' "$path" >"$copy/${path##*/}"
  done
done
combine-data-dirs "$work/original" "${copies[@]}" "$data"
