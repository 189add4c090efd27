#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

lm_weights="0.1 0.25 0.5 0.75 1 1.5"
word_bonuses="-2 -1 0 1 2"
cer=false
usage="Decodes a dev set with each pair of --lm-weight and --word-bonus. CONFIG holds the other options
of asr-decode, such as --graph or --lm. Writes each pair's errors to DIR/tuning, and CONFIG with the
best pair to DIR/tuned.conf.
Usage: tune_lm.sh [options] CONFIG MODEL DEV_DIR DIR
  --lm-weights LIST    The weights to try ('$lm_weights').
  --word-bonuses LIST  The bonuses to try ('$word_bonuses').
  --cer                Count errors in characters, as for a script without spaces.
  --nj N               Pairs to try at a time ($nj).
  --cmd CMD            A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd)."
parse_options "$usage" 4 "$@"
config=${arguments[0]} model=${arguments[1]} dev=${arguments[2]} dir=${arguments[3]}

require_files "$config" "$model" "$dev/text"
[[ ! $config -ef $dir/tuned.conf ]] || die "The result would replace $config. Choose another DIR."
require_boolean cer
require_plain_path "$dir"
require_tools asr-decode cat-text compute-wer
read -ra weights <<<"${lm_weights//,/ }"
read -ra bonuses <<<"${word_bonuses//,/ }"
((${#weights[@]} > 0 && ${#bonuses[@]} > 0)) || die "--lm-weights and --word-bonuses need values."
options=$(config_lines "$config")
with_pair() { printf '%s\n' "$options" "--lm-weight=$1" "--word-bonus=$2"; }

make_scratch "$dir" trials
pairs=()
for weight in "${weights[@]}"; do
  for bonus in "${bonuses[@]}"; do
    pairs+=("$weight $bonus")
    with_pair "$weight" "$bonus" >"$scratch/${#pairs[@]}.conf"
  done
done
submit_jobs "${#pairs[@]}" "$dir/log/tune.JOB.log" \
  asr-decode "--config=$scratch/JOB.conf" "$model" "$dev" "$scratch/JOB.hyp"
if $cer; then rate=CER; else rate=WER; fi
table="lm-weight word-bonus errors $rate"
for i in "${!pairs[@]}"; do
  score=$(compute-wer "--cer=$cer" "ark:$dev/text" "ark:$scratch/$((i + 1)).hyp")
  table+=$'\n'"${pairs[i]} $(awk -v label="%$rate" '$1 == label { print $4, $2 }' <<<"$score")"
done
echo "$table" >"$scratch/tuning"

# A small dev set gives many ties. They go to the pair whose weight and bonus do best elsewhere too.
read -r _ _ weight bonus wer < <(awk '
  FNR == 1 { next }
  NR == FNR { by_weight[$1] += $3; by_bonus[$2] += $3; next }
  { print $3, by_weight[$1] + by_bonus[$2], $1, $2, $4 }' "$scratch/tuning" "$scratch/tuning" |
  sort -s -n -k 1,1 -k 2,2)
with_pair "$weight" "$bonus" >"$scratch/tuned.conf"
replace_all "$dir" "$scratch"/{tuning,tuned.conf}
log "The best pair is --lm-weight=$weight --word-bonus=$bonus, with a $rate of $wer%."
