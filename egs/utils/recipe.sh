# shellcheck shell=bash
# The frame of a recipe: its options, and stages that run only when they are out of date.
# A run.sh sources this, sets its defaults, calls start_recipe, gets its corpus in stage 0, defines
# prepare_data, and calls run_shared_stages.

# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=egs/steps/shared_stages.sh
. "$egs/steps/shared_stages.sh"

recipe=$(cd -- "$(dirname -- "$0")" && pwd -P)
corpus=
if $is_installed; then work=$PWD/work/${recipe##*/}; else work=$recipe/work; fi
config=conf/zipformer-transducer.conf
fbank_config=conf/fbank.conf
decode_config=conf/decode.conf
stage=0
stop_stage=6
lm_order=0
lm_units=words
train_cmd=
num_ranks=1
compress_feats=false
lexicon=
phones=given
lm_text=
extra_lm=
rescore_lm=
lm_weights=
word_bonuses=
tunes_on_characters=false
# A recipe may add lines of usage, which declare its own options; name further data directories to
# score; and list the values on which its prepare_data depends.
recipe_options=
test_sets=(test)
data_options=()

# Makes the path in the variable $1 absolute, looking here first and then in the recipe's folder.
locate_config() {
  local path=${!1}
  [[ -e $path || ! -e $recipe/$path ]] || path=$recipe/$path
  require_files "$path"
  require_config "$path"
  printf -v "$1" %s "$(realpath -s -- "$path")"
}

# So that a file that cannot be decoded shows before any stage runs.
require_config() {
  local message
  require_tools cat-text
  message=$(cat-text -- "$1" 2>&1 >/dev/null) ||
    die "A file of options must be saved as Unicode, such as UTF-8. ${message#*ERROR: }"
}

# parse_recipe_options USAGE "$@"
# Each line "# run.sh: --name=value" of the configuration sets a default, so that one file can hold
# a whole variant. To asr-train it is a comment.
parse_recipe_options() {
  local lines defaults=() message
  parse_options "$1" 0 "${@:2}"
  locate_config config
  lines=$(cat-text --plain-spaces -- "$config" | sed -n -E 's/^\s*#\s*run\.sh://p' |
    sed -E 's/(^|\s)#.*//' | cat-text --trim -)
  [[ -z $lines ]] || mapfile -t defaults <<<"$lines"
  message=$(parse_options "$1" 0 "${defaults[@]}" 2>&1) || die "$config: ${message#*: }"
  parse_options "$1" 0 "${defaults[@]}" "${@:2}"
}

# start_recipe DESCRIPTION "$@"
start_recipe() {
  local usage="$1
Usage: $0 [options]
Stages: 0 corpus, 1 data directories, 2 features, 3 tokens, 4 training, 5 decoding and scoring,
6 decoding with a language model.
  --corpus DIR          A copy of the corpus, in place of stage 0.
  --work DIR            Where everything is written ($work).
  --config FILE         Options of asr-train ($config).
  --stage N             The first stage to consider ($stage).
  --stop-stage N        The last ($stop_stage).
  --nj N                Parallel jobs ($nj).
  --cmd CMD             A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd).
  --train-cmd CMD       The runner for training (that of --cmd).
  --num-ranks N         Processes that train together, one for each GPU ($num_ranks).
  --speeds LIST         Speeds of extra copies of the training set ('$speeds').
  --fbank-config FILE   Options of compute-fbank-feats ($fbank_config).
  --delta-order N       0 for no deltas ($delta_order).
  --compress-feats BOOL Store a byte for each value ($compress_feats).
  --token-type TYPE     bpe, unigram, char or word ($token_type).
  --vocab-size N        Tokens, the special ones included ($vocab_size).
  --lexicon FILE        A pronunciation dictionary, here or in the corpus. Its phones are the tokens.
  --phones MODE         given takes them as they are; adapted drops stress and marks the edges of
                        words ($phones).
  --decode-config FILE  Options of asr-decode ($decode_config).
  --lm-order N          Of the language model of stage 6; 0 for none ($lm_order).
  --lm-units UNITS      What it models: words, or pieces, which can spell new words ($lm_units).
  --lm-text FILE        A text with a sentence on each line. Stage 6 decodes with a small model of it,
                        and rescores with a large one.
  --extra-lm FILE       An ARPA model that stage 6 also decodes with.
  --rescore-lm FILE     A larger one, which ranks the best paths of --extra-lm again.
  --lm-weights LIST     The weights that stage 6 tries on dev (those of tune_lm.sh).
  --word-bonuses LIST   The bonuses that it tries with each (those of tune_lm.sh).
${recipe_options:+$recipe_options
}A line '# run.sh: --name=value' in the file of --config changes that option's default."
  parse_recipe_options "$usage" "${@:2}"

  require_integer delta_order 0
  require_integer vocab_size 1
  require_integer lm_order 0
  require_boolean compress_feats
  [[ $token_type =~ ^(bpe|unigram|char|word)$ ]] ||
    die "--token-type must be bpe, unigram, char or word, not '$token_type'."
  [[ $lm_units =~ ^(words|pieces)$ ]] || die "--lm-units must be words or pieces, not '$lm_units'."
  locate_config fbank_config
  if [[ -n $corpus ]]; then
    [[ -d $corpus ]] || die "--corpus names $corpus, which is not a folder."
    corpus=$(realpath -- "$corpus")
  fi
  set_up_run
}

# Checks the options that every recipe has, and sets $data, $exp and $history.
set_up_run() {
  require_integer stage 0
  require_integer stop_stage "$stage"
  require_integer num_ranks 1
  [[ $phones =~ ^(given|adapted)$ ]] || die "--phones must be given or adapted, not '$phones'."
  phone_options=()
  [[ $phones == given ]] || phone_options=(--remove-stress --mark-positions)
  train_cmd=${train_cmd:-$cmd}
  find_runner
  cmd=$train_cmd find_runner
  locate_config config
  locate_config decode_config
  [[ -n $work ]] || die "--work needs a value."
  work=$(realpath -m -- "$work")
  require_plain_path "$work"

  data=$work/data
  exp=$work/exp/$(basename -- "${config%.conf}")
  history=$work/split_history
  export JEBENA_NJ=$nj JEBENA_CMD=$cmd
}

# Refuses paths that the stages would replace, unless an earlier run made them: they may be the
# user's own if --work is, say, a Kaldi recipe's folder.
claim_outputs() {
  local path claim=$work/stages/claimed
  [[ ! -e $claim ]] || return 0
  for path in "$@"; do
    [[ ! -e $path ]] ||
      die "$path is not from this recipe, and would be replaced. Choose another --work."
  done
  mkdir -p -- "$work/stages"
  : >"$claim"
}

# require_outside_exp OPTION: for one that names a model, since a new run moves $exp aside.
require_outside_exp() {
  [[ -z ${!1} || $(realpath -- "${!1}") != "$(realpath -m -- "$exp")"/* ]] ||
    die "--$1 is within $exp, which this run writes. Copy it, or choose another --config or --work."
}

stage_is_selected() { (($1 >= stage && $1 <= stop_stage)); }

# Runs of different configurations may share a work folder, but only while none of them changes the
# data. The locks last until the recipe and all that it has started have ended.
lock_work() {
  local exp_lock
  [[ -z ${work_lock:-} ]] || return 0
  mkdir -p -- "$work/stages"
  exec {exp_lock}<>"$work/stages/exp.${exp##*/}.lock" {work_lock}<>"$work/stages/lock"
  if ! try_lock "$exp_lock" || ! try_lock "$work_lock" --shared; then
    die "Another run is using $work. Wait for it to end, or choose another --work."
  fi
}

# with_work_alone COMMAND...
with_work_alone() {
  lock_work
  try_lock "$work_lock" ||
    die "Another run is using the data in $work, which this one would change. Wait for it to end," \
      "or choose another --work."
  interruptible "$@"
  flock --shared "$work_lock" 2>/dev/null || true
}

# Sets the array $history_options, for the tools that keep trained audio out of dev and test.
set_history_options() {
  local has_trained=false
  ! compgen -G "$(printf %q "$work")/exp/*/*.safetensors" >/dev/null || has_trained=true
  history_options=("--history=$history" "--has-trained=$has_trained")
}

# begin_history ALLOW_PIPES TEST_SET...
# Sets that are there without a history count as trained on, too.
begin_history() {
  local part sets=()
  set_history_options
  [[ ! -e $history ]] || return 0
  for part in train dev "${@:2}"; do
    [[ ! -f $data/$part/wav.scp ]] || sets+=("$data/$part")
  done
  [[ ${#sets[@]} -lt 3 || ${sets[0]} != "$data/train" ]] ||
    record-split "--allow-pipes=$1" "--history=$history" "${sets[@]}"
}

# Prints the file that records the stage which writes $1 first.
record_of() {
  local name=${1#"$work"/}
  echo "$work/stages/${name//\//.}"
}

# run_stage NUMBER TITLE [--options TEXT...] [--reads PATH...] [--audio DATA_DIR...] \
#   --writes PATH... -- COMMAND...
# Runs the command in a subshell, unless it has already succeeded with these options, inputs and
# audio, and all that it writes is still there. Stages up to 3 write what all configurations share.
run_stage() {
  local number=$1 title=$2 options=() reads=() heard=() writes=() section path record state
  local is_current=true stamps=() audio_change
  stage_is_selected "$number" || return 0
  shift 2
  while [[ $1 != -- ]]; do
    case $1 in
      --options | --reads | --audio | --writes) section=$1 ;;
      *)
        case $section in
          --options) options+=("$1") ;;
          --reads) reads+=("$1") ;;
          --audio) heard+=("$1") ;;
          --writes) writes+=("$1") ;;
        esac
        ;;
    esac
    shift
  done
  shift

  for path in "${reads[@]}"; do
    [[ -e $path ]] || die "Stage $number needs $path. Run the earlier stages first."
  done
  lock_work
  record=$(record_of "${writes[0]}")
  # Tables hold absolute paths, so a work folder that has moved is out of date.
  state=$(printf '%s\n' "$work" "${options[@]}" && fingerprint "${reads[@]}")
  [[ -f $record && $(<"$record") == "$state" ]] || is_current=false
  for path in "${writes[@]}"; do
    [[ -e $path ]] || is_current=false
  done
  for path in "${heard[@]}"; do
    [[ -f $path/wav.scp ]] || continue
    stamps+=("$record.${path##*/}.stamps")
    stamp_audio "$path" "${stamps[-1]}" "${stamps[-1]}.${exp##*/}"
    [[ -z $audio_change ]] || { log "In $path: $audio_change" && is_current=false; }
  done

  if $is_current; then
    log "Stage $number is up to date: $title"
  elif ((number <= 3)); then
    with_work_alone carry_out_stage "$@"
  else
    interruptible carry_out_stage "$@"
  fi
  for path in "${stamps[@]}"; do mv -f -- "$path.${exp##*/}" "$path"; done
  $is_current || write_lines "$record" "$state"
}

# It has the variables of run_stage.
carry_out_stage() {
  log "Stage $number: $title"
  rm -f -- "$record"
  "$@"
}
