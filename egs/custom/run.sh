#!/usr/bin/env bash
# shellcheck source=egs/utils/recipe.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/recipe.sh"

# shellcheck source=egs/custom/local/options.sh
. "$recipe/local/options.sh"

purpose=''
! $commands || purpose=commands
[[ -z $lexicon ]] || purpose=graph
settings=$work/settings${purpose:+/$purpose}
model=$exp/final.safetensors
claim_outputs "$data"/{imported,segmented,chosen_by_model,teacher,init_lang,train,dev,test,lang} \
  "$data"/{commands,lang-phones,lm-text} "$work/settings"
# shellcheck source=egs/custom/local/prepare_data.sh
. "$recipe/local/prepare_data.sh"
# shellcheck source=egs/custom/local/segment.sh
. "$recipe/local/segment.sh"
# shellcheck source=egs/custom/local/compare.sh
. "$recipe/local/compare.sh"
# shellcheck source=egs/custom/local/commands.sh
. "$recipe/local/commands.sh"

# choice NAME: one of stage 2's.
choice() { sed -n "s/^$1 //p" "$settings/choices"; }

# Files go by their contents in the options, so that a change to one starts a new run.
keep_copy() {
  local copy
  copy=$settings/$(fingerprint "$1" | cut -c 1-12).${1##*.}
  cmp -s -- "$1" "$copy" || { cp -- "$1" "$copy.$$" && mv -f -- "$copy.$$" "$copy"; }
  echo "$copy"
}

train() {
  local start options chosen=$settings/train.conf merged=$settings/${exp##*/}.all.conf
  if [[ -n $init ]]; then
    start=$(option_line init "$(keep_copy "$init")") chosen=$settings/fine-tune.conf
    # Such a model knows pauses already, and without them its frozen layers run only once.
    ! starts_from_large_model || chosen=/dev/null
  else
    start=$(option_line feature-config "$(keep_copy "$settings/fbank.conf")")
  fi
  [[ -z $teacher ]] || start+=$'\n'$(teacher_lines "$teacher" "$settings")
  options=$(config_lines "$chosen" && config_lines "$config")
  write_lines "$merged" "$start" ${options:+"$options"} "${train_options[@]}"
  "$egs/steps/train.sh" --cmd "$train_cmd" --num-ranks "$num_ranks" \
    --lexicon "${lexicon:+$lang/lexicon.txt}" "$merged" "$train_set" "$data/dev" "$lang" "$exp"
}

# decode CONFIG DIR PART
decode() {
  local score
  "$egs/steps/decode.sh" --model "$model" "$1" "$2" "$data/$3"
  score=$(compute-wer --cer "ark:$data/$3/text" "ark:$2/$3.hyp")
  write_lines "$2/$3.cer" "$score"
}

# score_of DIR PART: prints "%WER RATE [ ERRORS / ...", or the same for characters.
score_of() {
  local unit=wer
  [[ $(choice score_unit) == word ]] || unit=cer
  head -n 1 -- "$1/$2.$unit"
}

count_model_labels() { if [[ -f $data/$1/utt2labeller ]]; then wc -l <"$data/$1/utt2labeller"; else echo 0; fi; }

# origin_of PART: prints what must follow a score, if a model wrote references.
origin_of() {
  [[ ! -s $data/$1/utt2labeller ]] ||
    echo " (against model-labelled text in $(count_model_labels "$1") of" \
      "$(wc -l <"$data/$1/text") utterances)"
}

dev_errors() { score_of "$1" dev | cut -d ' ' -f 4; }

# decode_stage NUMBER CONFIG DIR LABEL [OTHER_INPUT]
decode_stage() {
  local part
  stage_is_selected "$1" || return 0
  for part in dev test; do
    run_stage "$1" "Decode and score $part$4" \
      --reads "$model" "$2" "$data/$part"/{text,wav.scp,audio.cksum} "${@:5}" --audio "$data/$part" \
      --writes "$3/$part".{wer,cer,hyp} "$3/decode.conf" -- decode "$2" "$3" "$part"
  done
  for part in dev test; do echo "$part$4: $(score_of "$3" "$part")$(origin_of "$part")"; done
}

# Tuning would decode dev 30 times, for a model that knows more of the language than the text does.
starts_from_large_model() { [[ -n $init ]] && (($(stat -L -c %s -- "$init") > 400000000)); }

tune_lm() {
  [[ -n $lm_text ]] || "$egs/steps/make_lm.sh" --order "$lm_order" "$data/train" "$1"
  [[ $(choice score_unit) == word ]] || tunes_on_characters=true
  tune_on_graph "$1"
  [[ -z $lm_text ]] || add_rescoring "$exp/lm" "$data/lm-text/large.arpa" "$exp/lm"
}

! stage_is_selected 1 || notice_changes_elsewhere
run_stage 1 "Import, check and split the corpus" \
  --options "$corpus" "$dev" "$test" "$dev_speakers" "$test_speakers" "$speaker_pattern" "$text" \
  ${encoding:+"encoding $encoding"} ${language:+"language $language"} "${import_options[@]}" \
  ${labeller:+"segment $segment $min_score"} \
  --reads "$corpus" ${dev:+"$dev"} ${test:+"$test"} \
  ${import_config:+"$import_config"} ${init:+"$init"} ${teacher:+"$teacher"} \
  --writes "$data"/{train,dev,test}/{wav.scp,text,utt2spk,utt2dur,audio.cksum} "$history" \
  -- prepare_data
$allow_pipes || refuse_commands

run_stage 2 "Choose the settings" --options "$sample_rate" \
  --reads "$data"/train/{wav.scp,text,utt2dur} \
  --writes "$settings"/{choices,fbank.conf,train.conf,fine-tune.conf} \
  -- choose-settings "--sample-rate=${sample_rate/auto/0}" ${init:+--fine-tuning} "--purpose=${purpose:-any}" \
  "--allow-pipes=$allow_pipes" "$data/train" "$settings"

lang=$data/lang search=$decode_config train_set=$data/train
if [[ -n $lexicon ]]; then
  phone_stage
else
  run_stage 3 "Learn the tokens" --options "$token_type" "$vocab_size" \
    --reads "$data/train/text" ${init:+"$init"} --writes "$lang"/{tokens.txt,bpe.model} \
    -- choose-tokens "--token-type=$token_type" "--vocab-size=${vocab_size/auto/0}" \
    "$(init_lang_option "$data/init_lang")" "$data/train/text" "$lang"
fi
if $commands; then prepare_commands; fi

# With no grammar, the starting model would be no fair match for one of commands.
if [[ -n $init ]] && ! $commands; then score_starting_model; fi

run_stage 4 "Train" --options "${train_options[@]}" \
  --reads "$config" "$settings"/{fbank,train,fine-tune}.conf ${init:+"$init"} \
  ${teacher:+"$teacher"} \
  {"$train_set","$data/dev"}/{wav.scp,text,audio.cksum} "$lang/tokens.txt" \
  ${lexicon:+"$lang/lexicon.txt"} --audio "$train_set" "$data/dev" --writes "$model" -- train

[[ -z $lexicon ]] || unigram_stage
if $commands; then
  score_commands
else
  decode_stage 5 "$search" "$exp" "" ${lexicon:+"$exp/unigram/graph/LG.fst"}
fi
best=$exp

if stage_is_selected 6; then
  require_files "$settings/choices"
  if [[ $lm_order == auto && -n $lm_text ]]; then lm_order=4; fi
  if [[ $lm_order == auto && -n $lexicon ]]; then lm_order=3; fi
  if [[ $lm_order == auto ]] && { $commands || starts_from_large_model; }; then lm_order=0; fi
  [[ $lm_order != auto ]] || lm_order=$(choice lm_order)
  if ((lm_order > 0)); then
    lm=$data/lang/${lm_order}gram.arpa
    if [[ -n $lm_text ]]; then
      lm=$data/lm-text/small.arpa
      text_lm_stage --order "$lm_order" --with-transcripts --language "$language" --encoding "$encoding"
    fi
    run_stage 6 "Estimate a word language model, and tune its weights on dev" --options "$lm_order" \
      --reads "$model" "$decode_config" "$data"/{train,dev}/{text,audio.cksum} \
      ${lm_text:+"$lm" "$data/lm-text/large.arpa"} ${lexicon:+"$lexicon"} --audio "$data/dev" --writes "$exp"/lm/{tuned.conf,graph/LG.fst} "$lm" -- tune_lm "$lm"
    decode_stage 6 "$exp/lm/tuned.conf" "$exp/lm" " with the language model" "$exp/lm/graph/LG.fst" \
      ${lm_text:+"$data/lm-text/large.arpa"}
    [[ -f $exp/dev.cer ]] && (($(dev_errors "$exp") <= $(dev_errors "$exp/lm"))) || best=$exp/lm
  fi
fi

write_report
if ((stop_stage >= 5)) && [[ -f $best/decode.conf ]]; then
  if [[ -n $init && -f $before/test.hyp ]] && ! $commands; then
    compare_with_start "$exp" # The starting model has no language model either.
    ! $is_worse || best=$before model=$init
  fi
  LC_ALL=C.UTF-8 # Or %q would write letters beyond ASCII as numbers.
  printf '\nTo transcribe a new file:\n  %q %q %q FILE\n' "$(command -v asr-transcribe)" \
    "--config=$best/decode.conf" "$model"
  if $commands && [[ $best == "$exp" ]]; then
    printf 'To listen live:\n  arecord -f S16_LE -r 16000 | %q %q --streaming %q -\n' \
      "$(command -v asr-transcribe)" "--config=$best/decode.conf" "$model"
  fi
fi
