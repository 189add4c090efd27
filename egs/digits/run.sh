#!/usr/bin/env bash
# shellcheck source=egs/utils/recipe.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/recipe.sh"

speeds=
delta_order=1
token_type=word
vocab_size=13 # 10 words and 3 special tokens.
start_recipe "Trains and tests a recogniser on digit strings that it synthesises." "$@"

if [[ -z $corpus ]]; then
  corpus=$work/corpus
  run_stage 0 "Synthesise digit strings" --options "$(command -v espeak-ng || true)" \
    --reads "$recipe"/local/{synthesize.sh,plan_utterances.awk} --writes "$corpus"/{about.txt,wav} \
    -- "$recipe/local/synthesize.sh" "$corpus"
else
  require_files "$corpus/about.txt"
fi

prepare_data() { "$recipe/local/prepare_data.sh" "$corpus" "$data"; }
run_shared_stages

if stage_is_selected 5; then
  read -r utterance words < <(awk 'NF > 4 { print; exit }' "$data/test/text")
  audio=$(sed -n "s/^$utterance //p" "$data/test/wav.scp")
  command=(asr-transcribe ${lexicon:+"--config=$exp/decode.conf"} "$exp/final.safetensors" "$audio")
  printf '\n$%s\n' "$(printf ' %q' "$(command -v asr-transcribe)" "${command[@]:1}")"
  "${command[@]}"
  printf '(The words spoken: %s)\n\n' "$words"
  echo "$(<"$corpus/about.txt") Do not expect this model to recognise people."
fi
