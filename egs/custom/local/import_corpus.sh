#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

import_config='' speaker_pattern='' encoding='' language='' allow_pipes=false list_only=false
missing_folders_are_gone=false
usage="Writes a checked data directory, with utt2dur, from a data directory or whatever import-data
takes. Utterances with faults are left out, and listed in DIR/dropped. DIR/listed has them all.
Usage: import_corpus.sh [options] SOURCE DIR
  --import-config FILE     Options of import-data.
  --speaker-pattern REGEX  Its first group, matched in an audio file's path, names the speaker.
  --encoding NAME          Of the source's text, where no byte-order mark gives it (UTF-8).
  --language CODE          Whose rules of letter case apply.
  --allow-pipes            Run the commands that the source gives in place of audio files.
  --missing-folders-are-gone  Leave out audio whose folder is missing or empty, and do not stop.
  --list-only              Stop once DIR/listed is written."
parse_options "$usage" 2 "$@"
source=${arguments[0]} dir=${arguments[1]}

require_boolean allow_pipes
require_boolean list_only
require_tools cat-text import-data fix-data-dir stamp-audio wav-to-duration
[[ ! -e $dir ]] || die "$dir already exists."
mkdir -p -- "$dir/listed"
tables=(wav.scp text segments utt2spk spk2utt reco2file_and_channel)

import() {
  # The mark keeps --encoding from applying to the options too.
  { printf '\357\273\277' && config_lines "${import_config:-/dev/null}"; } >"$dir/import.conf"
  interruptible import-data "--config=$dir/import.conf" --allow-pipes=false \
    ${encoding:+"--encoding=$encoding"} ${language:+"--language=$language"} "$source" "$dir" ||
    die "$source was not imported. Any options of import-data go in the file of --import-config."
  rm -- "$dir/import.conf"
}

# Stored features stay behind, since augmentation needs the audio.
copy_data_dir() {
  local table
  require_files "$source/text"
  for table in "${tables[@]}"; do
    [[ -e $source/$table || -L $source/$table ]] || continue
    cat-text ${encoding:+"--encoding=$encoding"} -- "$source/$table" >"$dir/$table"
  done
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
  quietly fix-data-dir --check=tables "$dir"
}

write_durations() {
  interruptible wav-to-duration "--allow-pipes=$allow_pipes" scp:- ark,t:- <"$dir/wav.scp" \
    2>"$dir/log" >"$dir/utt2dur" || die "$(<"$dir/log")"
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
else
  [[ ! -d $source ]] || is_folder=true
  import
fi
[[ -f $dir/text ]] ||
  die "$source has no transcripts. Put a.txt beside each a.wav, or lines of 'a WORDS' in a file" \
    "named text, or name a manifest."

for table in "${tables[@]}"; do
  [[ ! -e $dir/$table ]] || cp -- "$dir/$table" "$dir/listed"
done
! $list_only || exit 0
interruptible stamp-audio "$dir/listed" "$dir/listed/utt2stamp"

# Its messages name the copies of the tables. Those of a data directory have the same lines.
as_in_source() {
  local text
  text=$(<"$1")
  [[ ! -f $source/wav.scp ]] || text=${text//"$dir"/"$source"}
  text=${text//"$dir/"/}
  echo "${text//"$dir"/the corpus}"
}
interruptible fix-data-dir "--allow-pipes=$allow_pipes" \
  "--missing-folders-are-gone=$missing_folders_are_gone" "$dir" >"$dir/dropped" 2>"$dir/log" ||
  die "$source cannot be used. $(as_in_source "$dir/log")"
grep -a ': WARNING: ' -- "$dir/log" >&2 || true
num_dropped=$(wc -l <"$dir/dropped") num_kept=$(wc -l <"$dir/text")
((num_dropped == 0)) || write_lines "$dir/dropped" "$(as_in_source "$dir/dropped")"
((num_dropped <= num_kept)) ||
  die "Most of $source is faulty: $num_dropped ids. The first:"$'\n'"$(head -n 5 -- "$dir/dropped")"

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
cp -- "$dir/listed/utt2stamp" "$dir"
interruptible stamp-audio "$dir" "$dir/stamps"
mv -- "$dir/stamps" "$dir/utt2stamp"
rm -rf -- "$dir"/.backup*
