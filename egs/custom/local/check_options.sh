# shellcheck shell=bash disable=SC2154 # run.sh sets the variables.
# Checks run.sh's options before anything is written, and makes their paths absolute.

[[ -n $corpus ]] || die "--corpus must name a data directory, a folder or a manifest. See --help."
if [[ -n $init ]]; then config=${config:-$recipe/conf/fine-tune.conf}; fi
config=${config:-$recipe/conf/auto.conf}
set_up_run

for name in corpus dev test init import_config; do
  [[ -n ${!name} ]] || continue
  [[ -f ${!name} || -d ${!name} ]] ||
    die "--${name//_/-} names ${!name}, which is no file or folder."
  # A manifest's relative paths start beside it, even if it is a link.
  printf -v "$name" %s "$(realpath -s -- "${!name}")"
done
for name in corpus dev test; do
  [[ -n ${!name} ]] || continue
  path=$(realpath -- "${!name}")
  [[ $work/ != "$path"/* ]] ||
    die "--work $work is within --$name, which is only to be read. Choose another folder."
  for output in data exp settings stages; do
    [[ $path/ != "$work/$output"/* ]] ||
      die "--$name is within $work/$output, which the recipe writes. Choose another --work."
  done
done
[[ -z $init || $(realpath -- "$init") != "$(realpath -m -- "$exp")"/* ]] ||
  die "--init is within $exp, which this run writes. Copy it, or choose another --config or --work."
[[ -z $dev || $dev != "$test" ]] || die "--dev and --test must differ, since settings are tuned on dev."

[[ -z $dev || -z $dev_speakers ]] || die "Give --dev or --dev-speakers, not both."
[[ -z $test || -z $test_speakers ]] || die "Give --test or --test-speakers, not both."
[[ $text =~ ^(auto|plain|keep)$ ]] || die "--text must be auto, plain or keep, not '$text'."
[[ $token_type =~ ^(auto|bpe|unigram|char|word)$ ]] ||
  die "--token-type must be auto, bpe, unigram, char or word, not '$token_type'."
[[ $sample_rate == auto ]] || require_integer sample_rate 4000
[[ $sample_rate == auto || -z $init ]] ||
  die "--sample-rate cannot go with --init, whose model has one."
[[ $vocab_size == auto ]] || require_integer vocab_size 1
[[ $lm_order == auto ]] || require_integer lm_order 0
require_boolean allow_pipes
require_boolean missing_folders_are_gone
# The tools know which names there are.
quietly cat-text ${encoding:+"--encoding=$encoding"} /dev/null
[[ -z $language ]] || quietly normalize-text "--language=$language" - - </dev/null
[[ -z $import_config ]] || require_config "$import_config"
require_files ${init:+"$init"} ${import_config:+"$import_config"}
