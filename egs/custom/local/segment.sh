# shellcheck shell=bash disable=SC2154 # run.sh sets the variables.
# Part of stage 1: what has no transcript, or has one with no exact times, goes through asr-segment.

# Shorter transcribed utterances are trained on as they are.
readonly seconds_worth_cutting=40

has_subtitles() {
  [[ ${transcripts:-.srt} =~ \.(srt|vtt) ]] &&
    [[ -n $(find -L "$corpus" -regextype egrep -iregex '.*\.(srt|vtt)(\.(gz|bz2|xz))?' -print -quit) ]]
}

# classify_utterances NAME: prints the "ID KIND SECONDS" of each that was imported. The kinds:
#   exact          is used as it is
#   loose          is better cut anew, but could be used as it is
#   long           is too long for training
#   untranscribed  has no transcript
classify_utterances() {
  local dir=$scratch/imported/$1 limit loose_from=0 all_are_loose=0 cues=/dev/null
  limit=$(config_lines "$config" | sed -n 's/^--max-utterance-seconds=//p' | tail -n 1)
  # A model must not choose what it is scored on, so the user's dev and test sets are not loose.
  if [[ $1 == corpus && -n $labeller ]]; then
    loose_from=$seconds_worth_cutting
    [[ $segment != all ]] || all_are_loose=1
    if [[ -f $dir/segments ]] && has_subtitles; then cues=$dir/segments; fi
  fi
  # A test set is decoded whole at any length. Only dev has to pass through the trainer.
  [[ $1 == corpus || ($1 == dev && -n $labeller) ]] || limit=1e9
  awk -v limit="${limit:-120}" -v from="$loose_from" -v all="$all_are_loose" '
    table == "" { is_untranscribed[$1]; next }
    table == "text" { has_words[$1] = NF > 1; next }
    table == "cues" { is_cue[$1] = $4 >= 0; next }
    { kind = has_words[$1] && (all || is_cue[$1] || (from && $2 > from)) ? "loose" : "exact" }
    $2 > limit && !all && !is_cue[$1] { kind = "long" }
    $1 in is_untranscribed { kind = "untranscribed" }
    { print $1, kind, $2 }' "$dir/untranscribed" table=text "$dir/text" table=cues "$cues" \
    table=lengths "$dir/utt2dur"
}

# These three read $kinds, a file of those lines. KINDS is a regular expression.
count_of() { awk -v kinds="^($1)$" '$2 ~ kinds { n++ } END { print n + 0 }' "$kinds"; }
seconds_of() { awk -v kinds="^($1)$" '$2 ~ kinds { s += $3 } END { printf "%d\n", s }' "$kinds"; }

# take_kinds NAME KINDS DIR
take_kinds() {
  awk -v kinds="^($2)$" '$2 ~ kinds { print $1 }' "$kinds" >"$scratch/ids"
  quietly subset-data-dir "--utt-list=$scratch/ids" "$scratch/imported/$1" "$3"
}

commands_with_a_teacher() {
  local LC_ALL=C.UTF-8 model=parakeet.safetensors
  printf '\n  %q --precision=int8 parakeet-tdt-0.6b-v3 %s\n  ' "$tools/asr-download" "$model"
  printf '%q ' "$0" "${command_line[@]}"
  echo "--teacher $model"
}

# Stops if training would be pointless without a model, and otherwise says what is left out.
report_unusable() {
  local untranscribed long remedy
  untranscribed=$(count_of untranscribed) long=$(count_of long)
  remedy="A model can cut and label such recordings. For English and 24 other European languages,"
  remedy+=" run:$(commands_with_a_teacher)"
  [[ $segment != none ]] || remedy="--segment none keeps a model from cutting and labelling them."
  (($(count_of 'exact|long') > 0)) ||
    die "${!1} has no transcripts. Put a.txt beside each a.wav, or lines of 'a WORDS' in a file" \
      "named text, or name a manifest. $remedy"
  [[ $segment == none ]] || (($(seconds_of long) <= $(seconds_of exact))) ||
    die "Most of ${!1} is in recordings that are too long to train on. $remedy"
  ((untranscribed + long == 0)) ||
    log "WARNING: Training leaves out utterances of ${!1}: $untranscribed with no transcript, and" \
      "$long that are too long. $remedy"
}

# run_segmenter NAME KINDS GROUP: sets $cut to a data directory, or to nothing if nothing was kept.
run_segmenter() {
  local source=$scratch/to_segment/$1/$3 results=$data/segmented/$1/$3 status=0
  take_kinds "$1" "$2" "$source"
  log "Cutting $(($(seconds_of "$2") / 60 + 1)) min of ${!1} into utterances with $labeller."
  mkdir -p -- "$results"
  rm -f -- "$results/dropped"
  interruptible asr-segment ${device:+"--device=$device"} ${num_threads:+"--num-threads=$num_threads"} \
    ${min_score:+"--min-score=$min_score"} "--allow-pipes=$allow_pipes" \
    "$labeller" "$source" "$results" >&2 || status=$?
  cut=
  # It lists what it has dropped only once it has heard everything.
  if ((status == 1)) && [[ -f $results/dropped ]]; then return; fi
  ((status == 0)) || exit "$status"
  cut=$scratch/cut/$1/$3
  quietly combine-data-dirs "$results" "$cut"
  rm -f -- "$cut"/{utt2score,normalization.conf}
  # A recording's name is no speaker's, and must not pass for one when the sets are split.
  if awk '$1 != $2 { exit 1 }' "$scratch/imported/$1/utt2spk"; then rm -- "$cut"/{utt2spk,spk2utt}; fi
}

count_characters() { cut -s -d ' ' -f 2- -- "$1/text" | wc -c; }

# Adds the loose utterances to $pieces. A model that does not know this speech agrees with little of
# it, and the given times are then the better ones.
cut_loose_utterances() {
  local given=$scratch/to_segment/$1/loose
  run_segmenter "$1" loose loose
  if [[ -z $cut ]] || ((2 * $(count_characters "$cut") < $(count_characters "$given"))); then
    log "WARNING: $labeller agrees with less than half of these transcripts, so they are used with" \
      "the times that they have. Check that they say what is spoken."
    cut=$given
    rm -f -- "$cut"/{normalization.conf,reco2dur}
  fi
  pieces+=("$cut")
}

# make_usable NAME: sets $usable to a data directory of utterances to train on or to score.
make_usable() {
  local kinds=$scratch/kinds pieces=() cut needy='long|untranscribed'
  usable=$scratch/imported/$1
  classify_utterances "$1" >"$kinds"
  (($(count_of 'loose|long|untranscribed') > 0)) || return 0
  usable=$scratch/usable/$1
  if [[ -z $labeller ]]; then
    report_unusable "$1"
    take_kinds "$1" 'exact|long' "$usable"
    return
  fi
  if [[ $1 != corpus ]] && (($(count_of 'exact|long') > 0 && $(count_of untranscribed) > 0)); then
    log "WARNING: Leaving out the utterances of ${!1} that have no transcript: $(count_of untranscribed)."
    needy=long
  fi
  if (($(count_of exact) > 0)); then
    pieces+=("$scratch/exact/$1")
    take_kinds "$1" exact "${pieces[0]}"
    rm -f -- "${pieces[0]}"/{normalization.conf,reco2dur}
  fi
  (($(count_of loose) == 0)) || cut_loose_utterances "$1"
  if (($(count_of "$needy") > 0)); then
    run_segmenter "$1" "$needy" untimed
    pieces+=(${cut:+"$cut"})
    [[ -n $cut ]] ||
      log "WARNING: Nothing was kept of the recordings that are long or have no transcript."
  fi
  ((${#pieces[@]} > 0)) ||
    die "Nothing of ${!1} can be used. Does $labeller know its language?"
  quietly combine-data-dirs "${pieces[@]}" "$usable"
  for cut in "${pieces[@]}"; do
    [[ $cut != "$scratch"/cut/* ]] || cut -d ' ' -f 1 -- "$cut/text" >>"$scratch/chosen_by_model"
  done
}
