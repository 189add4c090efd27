#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

import_config=
speaker_pattern=
usage="Writes a checked data directory, with utt2dur, from a data directory, a folder of audio and
text, or a manifest. Utterances with faults are left out, and listed in DIR/dropped.
Usage: import_corpus.sh [options] SOURCE DIR
  --import-config FILE     Options of import-data.
  --speaker-pattern REGEX  Its first group, matched in an audio file's path, names the speaker."
parse_options "$usage" 2 "$@"
source=${arguments[0]} dir=${arguments[1]}

require_tools import-data fix-data-dir wav-to-duration
[[ ! -e $dir ]] || die "$dir already exists."
mkdir -p -- "$dir"

import() {
  import-data ${import_config:+"--config=$import_config"} "$1" "$dir" ||
    die "$1 was not imported. Any options of import-data go in the file of --import-config."
}

# Stored features stay behind, since augmentation needs the audio.
copy_data_dir() {
  local table
  require_files "$source/text"
  for table in wav.scp text segments utt2spk spk2utt reco2file_and_channel; do
    [[ ! -e $source/$table ]] || cat -- "$source/$table" >"$dir/$table"
  done
}

find_in_source() { find -L "$source" -mindepth 1 -name '.*' -prune -o "$@"; }

as_utf8() {
  case $(od -An -N 2 -t x1 -- "$1") in
    ' ff fe' | ' fe ff') iconv -f UTF-16 -t UTF-8 -- "$1" || die "$1 is not valid UTF-16." ;;
    *) sed '1s/^\xef\xbb\xbf//' -- "$1" ;;
  esac
}

# Prints the tables as one, with the ids that import-data gave to the files that they name.
merge_tables() {
  local table
  for table in "$@"; do
    printf '\n\001%s\n' "$(realpath -s -- "${table%/*}")"
    as_utf8 "$table"
  done | awk -f "$egs/custom/local/resolve_names.awk" <(cat -- "$dir/wav.scp") -
}

# The transcripts are in tables of "NAME words", in a manifest, or beside each audio file.
import_folder() {
  local tables manifests messages
  mapfile -d '' tables < <(find_in_source -type f \( -name text -o -name '*.trans.txt' \) -print0)
  if ((${#tables[@]} > 0)); then
    # It would warn that there are no transcripts.
    messages=$(import "$source" 2>&1) || die "$messages"
    merge_tables "${tables[@]}" >"$dir/text"
    return
  fi
  mapfile -d '' manifests < <(find -L "$source" -maxdepth 1 -type f ! -name '.*' \
    -regextype posix-extended -iregex '.*\.(csv|tsv|json|jsonl)(\.gz)?' -print0)
  [[ ! -f $source/validated.tsv ]] || manifests=("$source/validated.tsv")
  if ((${#manifests[@]} == 1)) && [[ -z $(find_in_source -iname '*.lab' -print -o \
    -iname '*.txt' ! -iname 'readme*' ! -iname 'licen[cs]e*' -print) ]]; then
    log "Reading the manifest ${manifests[0]}."
    import "${manifests[0]}"
  else
    import "$source"
  fi
}

# So that the recipe can go on from another folder.
make_paths_absolute() {
  here=$PWD awk '{ audio = substr($0, length($1) + 2) }
    audio !~ /^\/|\|$/ { $0 = $1 " " ENVIRON["here"] "/" audio }
    { print }' <"$dir/wav.scp" >"$dir/wav.scp.new"
  mv -- "$dir/wav.scp.new" "$dir/wav.scp"
}

# Prints "UTTERANCE AUDIO".
list_audio() {
  if [[ -e $dir/segments ]]; then
    awk 'NR == FNR { audio[$1] = substr($0, length($1) + 2); next } { print $1, audio[$2] }' \
      "$dir/wav.scp" "$dir/segments"
  else
    cat -- "$dir/wav.scp"
  fi
}

match_speakers() {
  local utterance audio
  while read -r utterance audio; do
    [[ $audio =~ $speaker_pattern && -n ${BASH_REMATCH[1]:-} ]] ||
      die "--speaker-pattern '$speaker_pattern' has no group in parentheses that matches in $audio."
    echo "$utterance ${BASH_REMATCH[1]//[[:space:]]/_}"
  done < <(list_audio)
}

set_speakers() {
  echo "$1" >"$dir/utt2spk"
  rm -f -- "$dir/spk2utt"
  fix-data-dir --check=tables "$dir" 2>/dev/null
}

write_durations() {
  wav-to-duration "scp:$dir/wav.scp" ark,t:- 2>"$dir/log" >"$dir/utt2dur" || die "$(<"$dir/log")"
  rm -- "$dir/log"
  [[ -e $dir/segments ]] || return 0
  mv -- "$dir/utt2dur" "$dir/reco2dur"
  awk 'NR == FNR { end[$1] = $2; next } { print $1, ($4 == -1 ? end[$2] : $4) - $3 }' \
    "$dir/reco2dur" "$dir/segments" >"$dir/utt2dur"
}

is_folder=false
if [[ -f $source/wav.scp ]]; then
  copy_data_dir
elif [[ -f $source/feats.scp ]]; then
  die "$source has features but no wav.scp. This recipe needs the audio; asr-train alone does not."
elif [[ -d $source ]]; then
  is_folder=true
  import_folder
else
  import "$source"
fi
[[ -f $dir/text ]] ||
  die "$source has no transcripts. Put a.txt beside each a.wav, or lines of 'a WORDS' in a file" \
    "named text, or name a manifest."

fix-data-dir "$dir" >"$dir/dropped" ||
  die "$source cannot be used. The tables that were checked are in $dir. Relative paths in a" \
    "wav.scp start at the current folder."
num_dropped=$(wc -l <"$dir/dropped") num_kept=$(wc -l <"$dir/text")
((num_dropped <= num_kept)) ||
  die "Most of $source is faulty: $num_dropped ids, listed in $dir/dropped. The first:" \
    "$(head -n 1 -- "$dir/dropped")"
((num_dropped == 0)) ||
  log "WARNING: Faulty ids left out of $source: $num_dropped, listed in $dir/dropped. The first:" \
    "$(head -n 1 -- "$dir/dropped")"

make_paths_absolute

if [[ -n $speaker_pattern ]]; then
  speakers=$(match_speakers)
  set_speakers "$speakers"
elif $is_folder && (($(wc -l <"$dir/spk2utt") == num_kept)); then
  speakers=$(list_audio | awk -f "$egs/custom/local/folder_speakers.awk" "$dir/text" -)
  if [[ -n $speakers ]]; then
    set_speakers "$speakers"
    log "Taking folders such as '${speakers##* }' for speakers."
  fi
fi
write_durations
rm -rf -- "$dir"/.backup*
