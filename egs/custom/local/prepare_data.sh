# shellcheck shell=bash disable=SC2154 # run.sh sets the variables.
# Stage 1: from the user's corpus to data/{train,dev,test}.

# import_source NAME DIR [OPTION...], where NAME is corpus, dev or test.
import_source() {
  # The mark keeps --encoding from applying to the options too.
  { printf '\357\273\277' && config_lines "${import_config:-/dev/null}"; } >"$scratch/import.conf"
  interruptible import-data "--config=$scratch/import.conf" "${import_options[@]}" \
    ${encoding:+"--encoding=$encoding"} ${language:+"--language=$language"} "${@:3}" "${!1}" "$2"
}

# Writes a checked data directory. Its folder `listed` also has the ids that were dropped, so that
# their repair shows.
import_part() {
  local dir=$scratch/imported/$1 trusts_times=true
  # The model will find the cues' places.
  if [[ $1 == corpus && -n $labeller ]] && has_subtitles; then trusts_times=false; fi
  mkdir -p -- "$dir"
  import_source "$1" "$dir" --check "--listed-dir=$dir/listed" --guess-speakers \
    "--untranscribed=$dir/untranscribed" "--check-text-length=$trusts_times" \
    ${speaker_pattern:+"--speaker-pattern=$speaker_pattern"} "--allow-pipes=$allow_pipes" \
    "--missing-folders-are-gone=$missing_folders_are_gone" >"$dir/dropped"
  interruptible stamp-audio "$dir/listed" "$dir/listed/utt2stamp"
  cp -- "$dir/listed/utt2stamp" "$dir" # So that no file is read through twice.
  interruptible stamp-audio "$dir" "$dir/stamps"
  mv -- "$dir/stamps" "$dir/utt2stamp"
}

# init_lang_option DIR: names the tokeniser of --init, if there is one that can encode text.
init_lang_option() {
  if [[ -n $init && -f $1/bpe.model ]]; then echo "--init-lang=$1"; else echo --init-lang=; fi
}

is_prose() { [[ $(choose-normalization "$1" 2>/dev/null) == *remove* ]]; }

# Whether a model's labels may be written otherwise than the user's transcripts.
has_mixed_styles() {
  cat -- "$scratch"/{train,dev,test}/utt2labeller >"$scratch/labellers" 2>/dev/null || true
  [[ -s $scratch/labellers ]] || return 1
  dir=$scratch awk '!is_text { is_label[$1]; next }
    { print > (ENVIRON["dir"] ($1 in is_label ? "/labels" : "/transcripts")) }' \
    "$scratch/labellers" is_text=1 "$scratch"/{train,dev,test}/text
  ! is_prose "$scratch/labels" || { [[ -f $scratch/transcripts ]] && ! is_prose "$scratch/transcripts"; }
}

# Treats the transcripts of all sets as those of train need.
normalize_sets() {
  local part conf=$scratch/normalization.conf style=$text
  if [[ $text == auto ]] && has_mixed_styles; then style=plain; fi
  choose-normalization "--text=$style" "--language=$language" \
    "$(init_lang_option "$scratch/init_lang")" "$scratch/train/text" >"$conf"
  [[ -s $conf ]] || return 0
  for part in train dev test; do
    normalize-text "--config=$conf" - - <"$scratch/$part/text" >"$scratch/text"
    mv -- "$scratch/text" "$scratch/$part"
    cp -- "$conf" "$scratch/$part"
  done
}

# Whether what the source NAME lists, or the audio of that, has changed since it was imported.
has_changed() {
  local listed=$data/imported/$1/listed audio_change id file
  [[ -f $listed/utt2stamp ]] || return 0
  stamp_audio "$listed" "$listed/utt2stamp" "$scratch/stamps"
  [[ -z $audio_change ]] || { log "In ${!1}: $audio_change" && return 0; }
  while read -r id file; do
    [[ ! -e $file && $file != *\| && ! -e ${file%:*} ]] || continue
    log "In ${!1}: The audio of '$id' is gone."
    return 0
  done <"$data/imported/$1/wav.scp"
  # A manifest may take its transcripts from other files.
  [[ -f ${!1} ]] || return 1
  import_source "$1" "$scratch/$1" --speaker-pattern= --untranscribed=/dev/null 2>/dev/null ||
    return 0
  ! diff -r -q -x utt2stamp -x normalization.conf -- "$listed" "$scratch/$1" >/dev/null
}

forget_stage_if_changed() {
  local part record
  record=$(record_of "$data/train/wav.scp")
  [[ -e $record ]] || return 0
  make_scratch "$work/stages" "sources.${exp##*/}"
  for part in corpus dev test; do
    [[ -z ${!part} ]] || ! has_changed "$part" || rm -f -- "$record"
  done
}

# The stage itself sees only what is within its sources.
notice_changes_elsewhere() {
  lock_work
  interruptible forget_stage_if_changed
}

# A folder's listing cannot tell an unmounted disk from deleted audio, but the earlier import can.
require_mounted() {
  local folder listed=$data/imported/$1/wav.scp
  [[ -d ${!1} && -f $listed && $missing_folders_are_gone == false ]] || return 0
  while IFS= read -r -d '' folder; do
    ! grep -q -F -e " $folder/" -- "$listed" ||
      die "$folder had audio, and is now empty or leads nowhere. Is its disk mounted? If the audio" \
        "was deleted on purpose, give --missing-folders-are-gone. Nothing was changed."
  done < <(find -L "${!1}" \( -type d -empty -o -type l \) -print0)
}

# From this, later stages learn whether the sounds or their speakers have changed.
write_audio_checksum() {
  {
    fingerprint "$1"/{segments,utt2spk}
    cut -d ' ' -f 2- -- "$1/wav.scp" | while IFS= read -r file; do
      [[ ! -f $file ]] || printf '%s\0' "$file"
    done | xargs -0 -r cksum --
  } | cksum >"$1/audio.cksum"
}

install_data() {
  local part dropped
  trap '' INT TERM HUP QUIT
  replace_all "$work" "$scratch/${history##*/}"
  replace_all "$data" "$scratch/chosen_by_model"
  for part in train dev test; do
    quietly combine-data-dirs "$scratch/$part" "$data/$part"
    replace_all "$data/$part" "$scratch/$part/audio.cksum"
  done
  if [[ -n $init ]]; then
    rm -f -- "$data"/init_lang/{bpe.model,tokens.txt}
    replace_all "$data/init_lang" "$scratch"/init_lang/*
  fi
  for part in corpus dev test; do
    [[ -n ${!part} ]] || continue
    quietly combine-data-dirs "$scratch/imported/$part" "$data/imported/$part"
    rm -rf -- "$data/imported/$part/listed"
    mv -- "$scratch/imported/$part"/{listed,dropped} "$data/imported/$part"
    dropped=$data/imported/$part/dropped
    [[ ! -s $dropped ]] ||
      log "WARNING: Faulty ids left out of ${!part}: $(wc -l <"$dropped"), listed in $dropped." \
        "The first: $(head -n 1 -- "$dropped")"
  done
}

prepare_data() {
  local part options=() usable
  make_scratch "$work/stages" data
  : >"$scratch/chosen_by_model"
  # All are imported first, so that a fault shows before a model has worked for hours.
  for part in corpus dev test; do
    [[ -n ${!part} ]] || continue
    require_mounted "$part"
    import_part "$part"
  done
  [[ -z $init ]] || asr-info "--write-lang=$scratch/init_lang" "$init" >/dev/null
  for part in test dev corpus; do
    [[ -n ${!part} ]] || continue
    make_usable "$part"
    [[ $part == corpus ]] || options+=("--$part=$usable")
  done
  begin_history "$allow_pipes" test
  [[ ! -e $history ]] || cp -- "$history" "$scratch"
  hold-out-data "${options[@]}" "--dev-speakers=$dev_speakers" "--test-speakers=$test_speakers" \
    "${history_options[@]}" "--history=$scratch/${history##*/}" "--allow-pipes=$allow_pipes" \
    "$usable" "$scratch"
  normalize_sets
  for part in train dev test; do write_audio_checksum "$scratch/$part"; done
  install_data
}

# Training and decoding would run them, whichever run imported them.
refuse_commands() {
  local line
  line=$(grep -a -h -s -m 1 '|$' -- "$data"/{train,dev,test}/wav.scp | sed -n 1p) || true
  [[ -n $line ]] || return 0
  line=${line//[[:cntrl:]]/?}
  die "The corpus gives a command for '${line%% *}': ${line#* }"$'\n'"No command was run. If you" \
    "trust them, give --allow-pipes."
}
