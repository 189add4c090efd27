#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

sample_rate=auto
allow_pipes=false
usage="Chooses settings from the length, rate and text of a training set that has an utt2dur. Writes
DIR/fbank.conf, DIR/train.conf (for training from scratch), and the other choices as DIR/choices.
Usage: choose_settings.sh [options] TRAIN_DIR DIR
  --sample-rate HZ  Of the features ($sample_rate).
  --allow-pipes     Run the commands of its wav.scp."
parse_options "$usage" 2 "$@"
train=${arguments[0]} dir=${arguments[1]}

require_files "$train"/{text,utt2dur}
require_tools validate-data-dir
make_scratch "$dir" settings

read -r seconds median_ms seconds_too_long < <(sort -g -k 2,2 -- "$train/utt2dur" | awk '
  { length_of[NR] = $2; total += $2; if ($2 > 120) too_long += $2 }
  END { printf "%d %d %d\n", total + 1, 1000 * length_of[int((NR + 1) / 2)], too_long }')
((2 * seconds_too_long < seconds)) ||
  log "WARNING: Most of the audio is in utterances of over 120 s, which training leaves out. Cut" \
    "them into sentences, with a manifest that gives their times."
read -r words types singletons characters alphabet is_unspaced \
  < <(cat-text --plain-spaces -- "$train/text" | awk -f "$egs/custom/local/describe_text.awk")
((words > 0)) || die "Every transcript in $train/text is empty."

# A band that many recordings lack would tell the model more about their source than their words.
if [[ $sample_rate == auto ]]; then
  summary=$(validate-data-dir "--allow-pipes=$allow_pipes" "$train" 2>&1) || die "$summary"
  sample_rate=$(sed -n 's/^sample rates://p' <<<"$summary" | tr ',(' '\n ' | awk '
    { all += $3; if ($1 < 16000) narrow += $3 }
    END { print (4 * narrow >= all ? 8000 : 16000) }')
fi
is_little=$((seconds < 20 * 3600)) are_short=$((median_ms < 1500))
mel_bins=$((sample_rate < 16000 ? 40 : 80))
# Coarse bins hide the pitch, by which a model of a few voices would tell them apart.
if ((is_little && are_short)); then mel_bins=$((sample_rate < 16000 ? 23 : 40)); fi
printf '%s\n' "--sample-frequency=$sample_rate" "--num-mel-bins=$mel_bins" \
  "--high-freq=-$((sample_rate / 40))" --snip-edges=false --dither=0 --sample-scale=1 \
  >"$scratch/fbank.conf"

# The share of words that occur once estimates how often a new word will come (Good and Turing).
num_special=3 lm_order=0
if ((types <= 500 && 100 * singletons <= words)); then
  token_type=word vocab_size=$((types + num_special))
elif ((alphabet > 400)); then
  token_type=char vocab_size=$((alphabet + num_special + 1))
else
  # Each piece needs some hundreds of examples.
  merges=$((characters / 2500))
  merges=$((merges < 30 ? 30 : merges > 450 ? 450 : merges))
  token_type=bpe vocab_size=$((alphabet + num_special + 1 + merges))
  ((is_unspaced)) || lm_order=3
fi
score_unit=word
((!is_unspaced)) || score_unit=character
printf '%s\n' "token_type $token_type" "vocab_size $vocab_size" "lm_order $lm_order" \
  "score_unit $score_unit" >"$scratch/choices"

# asr-train chooses the size and the schedule by the hours, and says so. The rest adapts them.
{
  # Its widths are meant for 80 bins.
  if ((is_little)); then
    echo "--frequency-mask-bins=$((15 * mel_bins / 80))"
    echo "--mel-warp=$(((3 * mel_bins + 40) / 80))"
  else
    echo "--frequency-mask-bins=$((26 * mel_bins / 80))"
  fi
  # A few words are learnt sooner than in its 40 hours' worth of epochs. Short clips get three times
  # as many as other speech, which helped on FSDD's held-out voices.
  if [[ $token_type == word ]] && ((is_little && types < 90)); then
    epochs=$(((are_short ? 3 : 1) * (4 * 3600 + 1440 * types) / seconds))
    echo "--num-epochs=$((epochs < 20 ? 20 : epochs > 300 ? 300 : epochs))"
    echo --augment-from-step=300
  fi
  if ((is_little && are_short)); then config_lines "$egs/custom/conf/short-clips.conf"; fi
  if ((are_short)); then echo --pad-seconds=0.4; fi
} >"$scratch/train.conf"
if ((are_short)); then echo --pad-seconds=0.4; fi >"$scratch/fine-tune.conf"
replace_all "$dir" "$scratch"/*

log "Training has $((seconds / 60)) minutes, and $words words of which $types differ, in $alphabet" \
  "characters. The median utterance lasts $median_ms ms."
log "Unless there is a model to fine-tune, the features are $mel_bins mel bins at $sample_rate Hz." \
  "$dir has the other choices."
