#!/usr/bin/env bash
# shellcheck source=egs/utils/recipe.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/recipe.sh"

dev='' test='' dev_speakers='' test_speakers='' speaker_pattern='' import_config='' init='' config=''
text=auto sample_rate=auto token_type=auto vocab_size=auto lm_order=auto
encoding='' language='' allow_pipes=false missing_folders_are_gone=false
usage="Trains and tests a recogniser on your own speech, with settings that follow from the data.
Usage: $0 --corpus X [options]
Stages: 1 data directories, 2 settings, 3 tokens, 4 training, 5 decoding and scoring, 6 decoding with
a word language model.
  --corpus X               A data directory, a folder of audio and text, or a manifest. It is only read.
  --work DIR               Where everything is written ($work).
  --init MODEL             Fine-tune this model.
  --dev X                  A dev set, in any form that --corpus takes (split off the corpus).
  --test X                 Likewise, a test set.
  --dev-speakers LIST      Or the corpus's speakers that form the dev set, between commas.
  --test-speakers LIST     Likewise, the test set.
  --speaker-pattern REGEX  Its first group, matched in an audio file's path, names the speaker.
  --import-config FILE     Options of import-data, such as --columns.
  --encoding NAME          Of the corpus's text, where no byte-order mark gives it (UTF-8).
  --language CODE          Whose rules of letter case apply, such as tr.
  --allow-pipes            Run the commands that the corpus gives in place of audio files.
  --missing-folders-are-gone  Leave out audio whose folder is missing or empty, and do not stop.
  --text MODE              plain removes punctuation and capitals, keep changes nothing, and auto is
                           plain for prose ($text).
  --sample-rate HZ         Of the features ($sample_rate).
  --token-type TYPE        bpe, unigram, char or word ($token_type).
  --vocab-size N           Tokens, the special ones included ($vocab_size).
  --config FILE            Options of asr-train, which override the chosen ones (conf/auto.conf, or
                           with --init, conf/fine-tune.conf).
  --decode-config FILE     Options of asr-decode ($decode_config).
  --lm-order N             Of the language model of stage 6; 0 for none ($lm_order).
  --stage N                The first stage to consider ($stage).
  --stop-stage N           The last ($stop_stage).
  --nj N                   Parallel jobs ($nj).
  --cmd CMD                A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd).
  --train-cmd CMD          The runner for training (that of --cmd).
  --num-ranks N            Processes that train together, one for each GPU ($num_ranks)."
parse_options "$usage" 0 "$@"
[[ -z $config ]] || parse_recipe_options "$usage" "$@"
# shellcheck source=egs/custom/local/check_options.sh
. "$recipe/local/check_options.sh"

settings=$work/settings
model=$exp/final.safetensors
claim_outputs "$data"/{imported,init_lang,train,dev,test,lang} "$settings"
# shellcheck source=egs/custom/local/prepare_data.sh
. "$recipe/local/prepare_data.sh"

# choice NAME: the user's value of that option, or else stage 2's.
choice() {
  if [[ ${!1:-auto} != auto ]]; then echo "${!1}"; else sed -n "s/^$1 //p" "$settings/choices"; fi
}

init_spells_text() {
  [[ -n $init && -f $data/init_lang/bpe.model ]] || return 1
  bpe-encode "$data/init_lang" "$data/train/text" 2>/dev/null |
    awk '{ for (i = 2; i <= NF; i++) { all++; n += $i == "<unk>" } } END { exit !(500 * n <= all) }'
}

make_lang() {
  local type size
  if [[ $token_type$vocab_size == autoauto ]] && init_spells_text; then
    log "Keeping the tokens of $init, which spell the text."
    make_scratch "$data" lang
    cp -- "$data"/init_lang/{bpe.model,tokens.txt} "$scratch"
    replace_all "$data/lang" "$scratch"/*
    return
  fi
  type=$(choice token_type) size=$(choice vocab_size)
  if [[ $token_type == auto && $vocab_size != auto ]]; then
    type=bpe
  elif [[ $vocab_size == auto && $type != "$(token_type=auto choice token_type)" ]]; then
    # The text limits the numbers of words and characters.
    if [[ $type == word || $type == char ]]; then size=1000000; else size=$((size + 50)); fi
  fi
  log "Tokens: --token-type $type --vocab-size $size."
  "$egs/steps/make_lang.sh" --token-type "$type" --vocab-size "$size" "$data/train" "$data/lang"
}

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
  else
    start=$(option_line feature-config "$(keep_copy "$settings/fbank.conf")")
  fi
  options=$(config_lines "$chosen" && config_lines "$config")
  write_lines "$merged" "$start" ${options:+"$options"}
  "$egs/steps/train.sh" --cmd "$train_cmd" --num-ranks "$num_ranks" \
    "$merged" "$data/train" "$data/dev" "$data/lang" "$exp"
}

# decode CONFIG DIR PART
decode() {
  local score
  "$egs/steps/decode.sh" --model "$model" "$1" "$2" "$data/$3"
  score=$(compute-wer --cer "ark:$data/$3/text" "ark:$2/$3.hyp")
  write_lines "$2/$3.cer" "$score"
}

# decode_stage NUMBER CONFIG DIR LABEL [OTHER_INPUT]
decode_stage() {
  local part score=wer
  stage_is_selected "$1" || return 0
  for part in dev test; do
    run_stage "$1" "Decode and score $part$4" \
      --reads "$model" "$2" "$data/$part"/{text,wav.scp,audio.cksum} "${@:5}" --audio "$data/$part" \
      --writes "$3/$part".{wer,cer,hyp} "$3/decode.conf" -- decode "$2" "$3" "$part"
  done
  [[ $(choice score_unit) == word ]] || score=cer
  for part in dev test; do echo "$part$4: $(head -n 1 -- "$3/$part.$score")"; done
}

tune_lm() {
  "$egs/steps/make_lm.sh" --order "$lm_order" "$data/train" "$1"
  tune_on_graph "$1"
}

dev_errors() { awk '$1 == "%WER" { print $4 }' "$1/dev.wer"; }

! stage_is_selected 1 || notice_changes_elsewhere
run_stage 1 "Import, check and split the corpus" \
  --options "$corpus" "$dev" "$test" "$dev_speakers" "$test_speakers" "$speaker_pattern" "$text" \
  ${encoding:+"encoding $encoding"} ${language:+"language $language"} \
  --reads "$corpus" ${dev:+"$dev"} ${test:+"$test"} \
  ${import_config:+"$import_config"} ${init:+"$init"} \
  --writes "$data"/{train,dev,test}/{wav.scp,text,utt2spk,utt2dur,audio.cksum} "$history" \
  -- prepare_data
$allow_pipes || refuse_commands

run_stage 2 "Choose the settings" --options "$sample_rate" \
  --reads "$data"/train/{wav.scp,text,utt2dur} "$recipe/local/choose_settings.sh" \
  --writes "$settings"/{choices,fbank.conf,train.conf,fine-tune.conf} \
  -- "$recipe/local/choose_settings.sh" --sample-rate "$sample_rate" \
  --allow-pipes "$allow_pipes" "$data/train" "$settings"

run_stage 3 "Learn the tokens" --options "$token_type" "$vocab_size" \
  --reads "$data/train/text" "$settings/choices" ${init:+"$init"} \
  --writes "$data"/lang/{tokens.txt,bpe.model} -- make_lang

run_stage 4 "Train" \
  --reads "$config" "$settings"/{fbank,train,fine-tune}.conf ${init:+"$init"} \
  "$data"/{train,dev}/{wav.scp,text,audio.cksum} "$data/lang/tokens.txt" \
  --audio "$data"/{train,dev} --writes "$model" -- train

decode_stage 5 "$decode_config" "$exp" ""
best=$exp

if stage_is_selected 6; then
  require_files "$settings/choices"
  lm_order=$(choice lm_order)
  if ((lm_order > 0)); then
    lm=$data/lang/${lm_order}gram.arpa
    run_stage 6 "Estimate a word language model, and tune its weights on dev" --options "$lm_order" \
      --reads "$model" "$decode_config" "$data"/{train,dev}/{text,audio.cksum} \
      --audio "$data/dev" --writes "$exp"/lm/{tuned.conf,graph/LG.fst} "$lm" -- tune_lm "$lm"
    decode_stage 6 "$exp/lm/tuned.conf" "$exp/lm" " with the language model" "$exp/lm/graph/LG.fst"
    [[ -f $exp/dev.wer ]] && (($(dev_errors "$exp") <= $(dev_errors "$exp/lm"))) || best=$exp/lm
  fi
fi

write_report
if ((stop_stage >= 5)) && [[ -f $best/decode.conf ]]; then
  LC_ALL=C.UTF-8 # Or %q would write letters beyond ASCII as numbers.
  printf '\nTo transcribe a new file:\n  %q %q %q FILE\n' "$(command -v asr-transcribe)" \
    "--config=$best/decode.conf" "$model"
fi
