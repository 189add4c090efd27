# shellcheck shell=bash disable=SC2154 # run.sh sets the variables.
# Under --init: the starting model's scores, and whether fine-tuning has done any good.

before=$exp.before

score_starting_model() {
  local part
  for part in dev test; do
    run_stage 4 "Decode $part with the starting model" \
      --reads "$init" "$decode_config" "$data/$part"/{text,wav.scp,audio.cksum} \
      --audio "$data/$part" --writes "$before/$part.hyp" "$before/decode.conf" \
      -- "$egs/steps/decode.sh" --model "$init" "$decode_config" "$before" "$data/$part"
    ! stage_is_selected 4 ||
      echo "$part before fine-tuning: $(fair_scores "$part" "$before" | sed -n 1p)$(origin_of "$part")"
  done
}

# fair_scores PART DIR...: the starting model never saw our case and punctuation, so neither counts.
fair_scores() {
  local dir hypotheses=() unit=()
  for dir in "${@:2}"; do hypotheses+=("ark:$dir/$1.hyp"); done
  [[ $(choice score_unit) == word ]] || unit=(--cer)
  compute-wer --normalize "--language=$language" "${unit[@]}" "ark:$data/$1/text" "${hypotheses[@]}"
}

count_numerals() { cut -s -d ' ' -f 2- -- "$@" | tr ' ' '\n' | grep -a -c '[0-9]' || true; }

# count_chosen_by_start PART: prints how many of its utterances the starting model cut and kept.
count_chosen_by_start() {
  if [[ -s $data/chosen_by_model ]] && cmp -s -- "$init" "${teacher:-$init}"; then
    awk '!is_text { chosen[$1]; next } $1 in chosen { n++ } END { print n + 0 }' \
      "$data/chosen_by_model" is_text=1 "$data/$1/text"
  else
    echo 0
  fi
}

explain_scores() {
  local written heard
  written=$(count_numerals "$data"/{dev,test}/text) heard=$(count_numerals "$before"/{dev,test}.hyp)
  ((heard <= 2 * written)) ||
    echo "  The starting model's numerals, $heard in all, count as errors where the transcripts" \
      "spell numbers out."
  (($(count_chosen_by_start dev) + $(count_chosen_by_start test) == 0)) ||
    echo "  The starting model chose stretches of these sets by agreeing with them, which flatters" \
      "it. For a fair test, give --dev and --test with exact transcripts."
}

# compare_with_start DIR: prints each set's paired test, and sets $is_worse.
compare_with_start() {
  local part unit old new old_errors new_errors change low high verdict size
  local added_errors=0 judged=()
  is_worse=false
  echo $'\nBefore and after fine-tuning, whatever the case and punctuation:'
  for part in dev test; do
    read -r unit old old_errors _ new new_errors change low high < <(
      fair_scores "$part" "$before" "$1" | tr -d , | awk '
        /^%[WC]ER/ { printf "%s %s %s ", $1, $2, $4 }
        /^Second minus first/ { print $4, $7, $9 }')
    verdict=$(awk -v low="$low" -v high="$high" \
      'BEGIN { print (high < 0 ? "better" : low > 0 ? "worse" : "no clear change") }')
    size=$(wc -l <"$data/$part/text")
    # A set that flatters the starting model can show that the new one is better, but no more.
    if ((10 * $(count_model_labels "$part") > size)) ||
      { [[ $verdict != better ]] && ((10 * $(count_chosen_by_start "$part") > size)); }; then
      verdict="no verdict"
    else
      judged+=("$part")
      added_errors=$((added_errors + new_errors - old_errors))
      [[ $verdict != worse ]] || is_worse=true
    fi
    echo "  $part: $unit $old before, $new after ($change, 95% interval $low to $high):" \
      "$verdict$(origin_of "$part")"
  done
  explain_scores
  ((added_errors <= 0)) || is_worse=true
  if ((${#judged[@]} == 0)); then
    echo "A model's labels cannot tell which model is better, nor can the stretches that it chose." \
      "Give --test with true transcripts."
  elif $is_worse; then
    echo "Fine-tuning has made the model worse, so keep the starting one. More data, fewer epochs or" \
      "a lower --base-lr may help. The new model is $model."
  fi
}
