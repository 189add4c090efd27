# shellcheck shell=bash disable=SC2154 # utils/recipe.sh and run.sh set the variables.
# Stages 1 to 6, the same in every recipe.

# Puts back the sets that were there before stage 1 failed.
restore_sets() {
  local part
  for part in train dev "${test_sets[@]}"; do
    [[ ! -d $scratch/$part ]] || combine-data-dirs "$scratch/$part" "$data/$part" 2>/dev/null || true
  done
  rm -rf -- "$scratch"
}

prepare_and_perturb() {
  local part sets=()
  # The pipes are the copies at other speeds, whose originals are there too.
  begin_history false "${test_sets[@]}"
  make_scratch "$work/stages" data
  for part in train dev "${test_sets[@]}"; do
    sets+=("$data/$part")
    combine-data-dirs "$data/$part" "$scratch/$part" 2>/dev/null || true
  done
  trap restore_sets EXIT
  prepare_data
  record-split --allow-pipes=false "${history_options[@]}" "${sets[@]}"
  [[ -z $speeds ]] || "$egs/steps/perturb_speed.sh" --speeds "$speeds" "$data/train" "$data/train"
  trap 'rm -rf -- "$scratch"' EXIT
}

# print_scores STAGE DIR LABEL
print_scores() {
  local part
  stage_is_selected "$1" || return 0
  for part in dev "${test_sets[@]}"; do
    echo "$part$3: $(grep -m 1 WER "$2/$part.wer")"
  done
}

# extend_lexicon FILE: gives it the dictionary's words, and those on standard input.
extend_lexicon() {
  mkdir -p -- "$(dirname -- "$1")"
  make-lexicon --overwrite "${phone_options[@]}" "$lexicon" - "$1"
}

make_phones() {
  cat-text --trim --plain-spaces -- "$data"/{train,dev}/text | awk '{ $1 = ""; print }' |
    extend_lexicon "$lang/lexicon.txt"
  # From the dictionary's own words, so that no guess changes the order of the tokens.
  make_scratch "$lang" phones
  quietly extend_lexicon "$scratch/lexicon.txt" </dev/null
  "$egs/steps/make_lang.sh" --lexicon "$scratch/lexicon.txt" "$data/train" "$lang"
  # A dictionary that needs no change stays the user's own file.
  if [[ $phones == given ]] && cmp -s -- {"$scratch","$lang"}/lexicon.txt; then
    cat -- "$lexicon" >"$scratch/lexicon.txt"
    replace_all "$lang" "$scratch/lexicon.txt"
  fi
}

# Sets $lang and $search for a model of phones.
phone_stage() {
  lang=$data/lang-phones search=$exp/unigram/untuned.conf
  run_stage 3 "List the phones, and guess the pronunciations that are missing" \
    --options "${phone_options[@]}" \
    --reads "$data"/{train,dev}/text "$lexicon" --writes "$lang"/{tokens.txt,bpe.model,lexicon.txt} \
    -- make_phones
}

unigram_stage() {
  run_stage 5 "Build a graph of the words" \
    --reads "$exp/final.safetensors" "$decode_config" "$data/train/text" "$lexicon" \
    --writes "$exp/unigram/graph/LG.fst" "$search" -- make_unigram_graph
}

# make_graph ARPA DIR: writes DIR/graph, and DIR/untuned.conf to search it with.
make_graph() {
  local options
  options=$(config_lines "$decode_config")
  if [[ -n $lexicon ]]; then
    cat-text --trim -- "$1" | awk '/^\\/ { is_unigram = /^\\1-grams/ } is_unigram { print $2 }' |
      extend_lexicon "$2/lexicon.txt"
  fi
  make-graph "--lm=$1" ${lexicon:+"--lexicon=$2/lexicon.txt"} "$exp/final.safetensors" "$2/graph"
  write_lines "$2/untuned.conf" ${options:+"$options"} --method=graph \
    "$(option_line graph "$2/graph")"
}

# A model of phones needs some graph to write words, and this one knows no word order.
make_unigram_graph() {
  "$egs/steps/make_lm.sh" --order 1 "$data/train" "$exp/unigram/1gram.arpa"
  make_graph "$exp/unigram/1gram.arpa" "$exp/unigram"
}

# tune_on_graph ARPA [DIR]
tune_on_graph() {
  local dir=${2:-$exp/lm}
  make_graph "$1" "$dir"
  "$egs/steps/tune_lm.sh" ${lm_weights:+"--lm-weights=$lm_weights"} \
    ${word_bonuses:+"--word-bonuses=$word_bonuses"} "--cer=$tunes_on_characters" \
    "$dir/untuned.conf" "$exp/final.safetensors" "$data/dev" "$dir"
}

# decode_as_tuned DIR LABEL PATH...
# Decodes each set with DIR/tuned.conf, whose options name the paths.
decode_as_tuned() {
  local part dir=$1 model=$exp/final.safetensors
  for part in dev "${test_sets[@]}"; do
    run_stage 6 "Decode and score $part with $2" \
      --reads "$model" "$dir/tuned.conf" "${@:3}" "$data/$part"/{text,feats.cksum} \
      --audio "$data/$part" --writes "$dir/$part".{wer,hyp} "$dir/decode.conf" \
      -- "$egs/steps/decode.sh" --model "$model" "$dir/tuned.conf" "$dir" "$data/$part"
  done
  print_scores 6 "$dir" " with $2"
}

# tune_and_decode ARPA DIR LABEL
tune_and_decode() {
  run_stage 6 "Build the graph of $3 and tune its weights on dev" \
    --options ${lm_weights:+"weights $lm_weights"} ${word_bonuses:+"bonuses $word_bonuses"} \
    --reads "$1" "$exp/final.safetensors" "$decode_config" "$data"/dev/{text,feats.cksum} \
    ${lexicon:+"$lexicon"} --audio "$data/dev" --writes "$2"/{tuned.conf,graph/LG.fst} \
    -- tune_on_graph "$1" "$2"
  decode_as_tuned "$2" "$3" "$2/graph/LG.fst"
}

run_lm_stage() {
  local lm=$data/lang/${lm_order}gram.arpa lang=
  [[ $lm_units == words ]] || lm=${lm%.arpa}-pieces.arpa lang=$data/lang
  run_stage 6 "Estimate a language model of $lm_units" \
    --reads "$data/train/text" ${lang:+"$lang/bpe.model"} --writes "$lm" \
    -- "$egs/steps/make_lm.sh" --order "$lm_order" --lang "$lang" "$data/train" "$lm"
  tune_and_decode "$lm" "$exp/lm" "the language model"
}

# add_rescoring TUNED_DIR ARPA DIR
add_rescoring() {
  mkdir -p -- "$3"
  write_lines "$3/tuned.conf" "$(<"$1/tuned.conf")" "$(option_line rescore-lm "$2")"
}

# run_extra_lm_stage ARPA DIR [LARGER_ARPA ITS_DIR]
run_extra_lm_stage() {
  tune_and_decode "$1" "$2" "${1##*/}"
  [[ -n ${3:-} ]] || return 0
  add_rescoring "$2" "$3" "$4"
  decode_as_tuned "$4" "${3##*/}" "$2/graph/LG.fst" "$3"
}

# text_lm_stage [OPTION OF make_text_lm.sh...]
text_lm_stage() {
  run_stage 6 "Estimate language models of $lm_text" --options "${@/#--/}" \
    --reads "$lm_text" "$data/train/text" --writes "$data"/lm-text/{small,large}.arpa \
    -- "$egs/steps/make_text_lm.sh" "$@" "$lm_text" "$data/train" "$data/lm-text"
}

# Before training, so that a mistyped path does not show only days later.
locate_extra_lms() {
  [[ -z $rescore_lm || -n $extra_lm ]] || die "--rescore-lm needs --extra-lm."
  require_files ${extra_lm:+"$extra_lm"} ${rescore_lm:+"$rescore_lm"} ${lm_text:+"$lm_text"}
  lm_text=${lm_text:+$(realpath -s -- "$lm_text")}
  extra_lm=${extra_lm:+$(realpath -s -- "$extra_lm")}
  rescore_lm=${rescore_lm:+$(realpath -s -- "$rescore_lm")}
}

locate_lexicon() {
  [[ $lm_units == words ]] || die "--lexicon needs --lm-units words."
  [[ -e $lexicon || ! -e $corpus/$lexicon ]] || lexicon=$corpus/$lexicon
  require_files "$lexicon"
  lexicon=$(realpath -s -- "$lexicon")
}

# teacher_lines MODEL DIR: prints the trainer's options. They name a link in DIR that goes by the
# model's contents, so that another model starts a new run.
teacher_lines() {
  local link
  link=$2/teacher-$(fingerprint "$1" | cut -c 1-12).safetensors
  ln -s -f -T -- "$1" "$link"
  option_line teacher "$link"
  option_line teacher-cache "$data/teacher"
}

# It is quick, so it is always written anew. The model and its scores stand without it.
write_report() {
  ((stop_stage >= 4)) && [[ -d $exp ]] || return 0
  interruptible asr-report "$exp" || log "The report was not written."
}

run_shared_stages() {
  local part model=$exp/final.safetensors tables=() compression=()
  local lang=$data/lang search=$decode_config
  ! stage_is_selected 6 || locate_extra_lms
  if [[ -n $lexicon ]]; then
    locate_lexicon
    lang=$data/lang-phones
  fi
  for part in train dev "${test_sets[@]}"; do
    tables+=("$data/$part"/{wav.scp,text,utt2spk,spk2utt})
  done
  ! $compress_feats || compression=(--compress true)

  ! stage_is_selected 1 || claim_outputs "${tables[@]}" "$lang"
  run_stage 1 "Prepare the data directories" \
    --options "$corpus" "$speeds" "${data_options[@]}" \
    --reads "$corpus" "$recipe/local/prepare_data.sh" --writes "${tables[@]}" \
    -- prepare_and_perturb

  for part in train dev "${test_sets[@]}"; do
    run_stage 2 "Compute the features of $part" \
      --options "$delta_order" "${compression[@]}" --reads "$data/$part/wav.scp" "$fbank_config" \
      --audio "$data/$part" --writes "$data/$part"/feats{.scp,.conf,.cksum,} \
      -- "$egs/steps/make_feats.sh" --fbank-config "$fbank_config" --delta-order "$delta_order" \
      "${compression[@]}" "$data/$part"
  done

  if [[ -n $lexicon ]]; then
    phone_stage
  else
    run_stage 3 "Learn the tokens" --options "$token_type" "$vocab_size" \
      --reads "$data/train/text" --writes "$lang"/{tokens.txt,bpe.model} \
      -- "$egs/steps/make_lang.sh" --token-type "$token_type" --vocab-size "$vocab_size" \
      "$data/train" "$lang"
  fi

  run_stage 4 "Train" \
    --reads "$config" "$data"/{train,dev}/{text,feats.conf,feats.cksum} "$lang/tokens.txt" \
    ${lexicon:+"$lang/lexicon.txt"} --audio "$data"/{train,dev} --writes "$model" \
    -- "$egs/steps/train.sh" --cmd "$train_cmd" --num-ranks "$num_ranks" \
    --lexicon "${lexicon:+$lang/lexicon.txt}" "$config" "$data/train" "$data/dev" "$lang" "$exp"

  [[ -z $lexicon ]] || unigram_stage
  for part in dev "${test_sets[@]}"; do
    run_stage 5 "Decode and score $part" \
      --reads "$model" "$search" ${lexicon:+"$exp/unigram/graph/LG.fst"} \
      "$data/$part"/{text,feats.cksum} --audio "$data/$part" --writes "$exp/$part".{wer,hyp} "$exp/decode.conf" \
      -- "$egs/steps/decode.sh" "$search" "$exp" "$data/$part"
  done
  print_scores 5 "$exp" ""

  ((lm_order == 0)) || run_lm_stage
  if [[ -n $extra_lm ]] && stage_is_selected 6; then
    run_extra_lm_stage "$extra_lm" "$exp/extra-lm" "$rescore_lm" "$exp/rescored"
  fi
  if [[ -n $lm_text ]] && stage_is_selected 6; then
    text_lm_stage --order 4
    run_extra_lm_stage "$data/lm-text/small.arpa" "$exp/lm-text" "$data/lm-text/large.arpa" \
      "$exp/lm-text-rescored"
  fi
  write_report
}
