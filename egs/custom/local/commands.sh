# shellcheck shell=bash disable=SC2034,SC2154 # The variables are shared with run.sh.
# Under --commands: more voices and other speech to train on, and tests of what users will do.

made=$data/commands

# synthesize OPTION... DIR: leaves no DIR if no synthesiser here can do it.
synthesize() {
  interruptible "$recipe/local/voices/synthesize.sh" "${@:1:$#-1}" "$data/train" "${@: -1}" ||
    (($? == 3))
}

has_other_letters() { cut -s -d ' ' -f 2- -- "$data/train/text" | grep -a -c '[^ -~]' >/dev/null; }

# As many synthetic commands as real ones, within bounds, and somewhat fewer other sentences.
add_voices() {
  local count others parts=("$data/train")
  count=$(wc -l <"$data/train/text")
  count=$((count < 50 ? 20 * count : count < 1000 ? 1000 : count > 4000 ? 4000 : count))
  others=--num-others=$((count * 3 / 4))
  rm -rf -- "$made"/{synthetic,train}
  if [[ -z $language ]] && has_other_letters; then
    log "The commands seem not to be English. --language names theirs."
  else
    log "Synthesising $count commands in the language '${language:-en}'."
    synthesize "--language=${language:-en}" "--num-commands=$count" "$others" "$made/synthetic"
  fi
  if [[ ! -d $made/synthetic ]]; then
    log "WARNING: The commands get no synthetic voices, so the model will suit fewer speakers."
    synthesize "$others" "$made/synthetic"
  fi
  [[ ! -d $made/synthetic ]] || parts+=("$made/synthetic")
  quietly combine-data-dirs "${parts[@]}" "$made/train"
  cp -- "$data/train/audio.cksum" "$made/train"
}

# The folders $made/alarms.N hold sound in which any command is a false alarm, and their names.
make_test_sets() {
  local part number=2 source
  rm -rf -- "$made"/{dev_runs,test_runs,alarms.*}
  for part in dev test; do quietly join-utterances "$data/$part" "$made/${part}_runs"; done
  quietly synthesize-noise "$made/alarms.0"
  echo "generated noise" >"$made/alarms.0/name"
  synthesize --held-out=true --num-others=100 "$made/alarms.1"
  [[ ! -d $made/alarms.1 ]] || echo "other speech by synthetic voices" >"$made/alarms.1/name"
  for source in "${alarm_sources[@]}"; do
    mkdir -- "$made/alarms.$number"
    list-audio "$source" "$made/alarms.$number/wav.scp"
    echo "$source" >"$made/alarms.$number/name"
    ((++number))
  done
  for part in "$made"/alarms.*; do
    quietly wav-to-duration "--allow-pipes=$allow_pipes" "scp:$part/wav.scp" "ark,t:$part/seconds"
  done
  : >"$made/tests"
}

# list_phrases PART: its transcripts, less tags such as [noise], which are no command.
list_phrases() {
  normalize-text --case=keep --punctuation=keep --unicode-form=keep --tags=remove "$data/$1/text" - |
    cut -s -d ' ' -f 2- | sed '/^$/d'
}

# A grammar of the training transcripts suits commands, but not, say, numbers of any length. Nor can
# it hold the signs that a list of phrases keeps for itself.
has_fixed_phrases() {
  awk '!is_dev { known[$0]; signs += /[][{}<>|#]/; next } { n++; new += !($0 in known) }
    END { exit signs > 0 || n == 0 || 20 * new > n }' <(list_phrases train) is_dev=1 <(list_phrases dev)
}

# errors_in CONFIG DATA_DIR HYP [OPTION]: decodes, and prints the score's line.
errors_in() {
  quietly asr-decode "--config=$1" "${@:4}" "$model" "$2" "$3"
  compute-wer "--cer=$([[ $(choice score_unit) == word ]] && echo false || echo true)" \
    "ark:$2/text" "ark:$3" | sed -n 1p
}

# choose_search GRAPH_DIR, which is empty for no grammar.
# Writes $exp/commands.conf. Of the chunks and endpoints that do best on dev, it takes the quickest.
choose_search() {
  local options chunk chunks=('') endpoint score errors least='' best
  make_scratch "$exp" search
  # Speech with no words is what this model should give, and no hole to fill.
  options=$(config_lines "$decode_config" | sed '/^--method=/d')$'\n'--fill-holes=false
  if [[ -n $1 ]]; then
    write_lines "$exp/phrases.txt" "$(list_phrases train | sort -u)"
    make-graph "--phrases=$exp/phrases.txt" "--language=$language" "$model" "$1"
    options+=$'\n'$(option_line graph "$1")
  else
    log "The transcripts are no fixed list of phrases, so the search has no grammar."
  fi
  # In a short chunk, a causal model may have to tell a command from other speech by its first half.
  [[ $(asr-info "$model") != *--causal=true* ]] || chunks=(--chunk-seconds={0.32,0.64})
  for chunk in "${chunks[@]}"; do
    for endpoint in --endpoint-seconds={0.4,0.6,0.8,1.2}; do
      write_lines "$scratch/trial.conf" "${options#$'\n'}" ${chunk:+"$chunk"} "$endpoint"
      score=$(errors_in "$scratch/trial.conf" "$made/dev_runs" "$scratch/hyp" --streaming)
      read -r _ _ _ errors _ <<<"$score"
      [[ -z $least ]] || ((errors < least)) || continue
      least=$errors best=${chunk:+$chunk }$endpoint
      mv -f -- "$scratch/trial.conf" "$scratch/best.conf"
    done
  done
  log "Streams do best on dev with $best."
  replace "$scratch/best.conf" "$exp/commands.conf"
}

# false_alarms DIR HYP [OPTION]
false_alarms() {
  quietly asr-decode "--config=$exp/decode.conf" "${@:3}" --format=json "$model" "$1" "$2"
  awk -F '"' 'NR == FNR { split($0, field, " "); seconds += field[2]; clips++; next }
    /"confidence"/ { count++; fooled += !seen[$4]++ }
    END { printf "%d of %d clips, %.0f an hour\n", fooled, clips, 3600 * count / seconds }' \
    "$1/seconds" "$2"
}

test_commands() {
  local set name line lines=()
  line=$(errors_in "$exp/decode.conf" "$made/test_runs" "$exp/test_runs.hyp")
  lines+=("test in runs of four: $line")
  line=$(errors_in "$exp/decode.conf" "$data/test" "$exp/test.streamed.hyp" --streaming)
  lines+=("test, streamed: $line")
  line=$(errors_in "$exp/decode.conf" "$made/test_runs" "$exp/test_runs.streamed.hyp" --streaming)
  lines+=("test in runs of four, streamed: $line")
  # For the report.
  cp -- "$data/test/text" "$exp/test.streamed.ref"
  for name in test_runs{,.streamed}; do cp -- "$made/test_runs/text" "$exp/$name.ref"; done
  for set in "$made"/alarms.*; do
    name=$exp/${set##*/}
    line=$(false_alarms "$set" "$name.json")
    line+="; streamed, "$(false_alarms "$set" "$name.streamed.json" --streaming)
    lines+=("False alarms in $(<"$set/name"): $line")
  done
  write_lines "$exp/commands.scores" "${lines[@]}"
}

# Sets $train_set. The tests are made now, so that a bad recording shows before training.
prepare_commands() {
  local synthesizers
  synthesizers=$(type -P espeak-ng flite || true)
  run_stage 3 "Make the runs and the other sounds to test on" \
    --options "$synthesizers" "${alarm_sources[@]}" \
    --reads "$data"/{train,dev,test}/{wav.scp,text,audio.cksum} "${alarm_sources[@]}" \
    --writes "$made/tests" "$made"/{dev,test}_runs/wav.scp -- make_test_sets
  ! starts_from_large_model || return 0 # It knows many voices, and other speech too.
  run_stage 3 "Synthesise other voices and other speech" --options "$synthesizers" "$language" \
    --reads "$data"/train/{wav.scp,text,audio.cksum} "$recipe"/local/voices/* \
    --writes "$made"/train/{wav.scp,text,audio.cksum} -- add_voices
  train_set=$made/train
}

score_commands() {
  local graph=''
  stage_is_selected 5 || return 0
  ! has_fixed_phrases || graph=$exp/graph
  run_stage 5 "Choose the grammar and the endpoint" --options "$language" \
    --reads "$model" "$decode_config" "$data"/{train,dev}/{text,audio.cksum} \
    --writes "$exp/commands.conf" ${graph:+"$graph/LG.fst"} -- choose_search "$graph"
  decode_stage 5 "$exp/commands.conf" "$exp" ""
  run_stage 5 "Test runs, streams and false alarms" \
    --reads "$model" "$exp/decode.conf" "$(record_of "$made/tests")" \
    --writes "$exp/commands.scores" -- test_commands
  cat -- "$exp/commands.scores"
}
