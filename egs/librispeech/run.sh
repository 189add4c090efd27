#!/usr/bin/env bash
# shellcheck source=egs/utils/recipe.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/recipe.sh"

config=conf/cpu.conf
speeds="0.9 1.1"
delta_order=0
token_type=unigram
vocab_size=128
lm_order=3
lm_weights="0.15 0.3 0.6 0.9"
word_bonuses="-2 -1 0 1"
extra_lm=auto
train_parts=auto
dev_parts=auto
test_parts=auto
teacher=
url=
checksums=
recipe_options="\
  --train-parts LIST    Parts such as train-clean-100, or lists in splits/, between commas (auto).
  --dev-parts LIST      Those that make up dev; '' takes some training speakers (auto).
  --test-parts LIST     Those to score, each alone. The first is called test (auto).
  --teacher MODEL       Also learn to predict this model's encoder, in exp/CONFIG-teacher.
  --url URL             A mirror of OpenSLR's resources folder.
  --checksums FILE      The MD5 sums of its files (local/checksums.txt).
auto is what --corpus has: its splits/*.txt, or else its train-*, dev-* and test-* folders. With no
--corpus, it is Mini LibriSpeech and test-clean. --extra-lm and --rescore-lm also take the name of an
official model, such as 4-gram.arpa.gz. Unless it is '', --extra-lm is 3-gram.pruned.1e-7.arpa.gz
where that is present, or is downloaded with the corpus. --lexicon auto is librispeech-lexicon.txt,
cmudict.dict or cmudict/cmudict.dict, in the corpus or beside it, if one is there."
start_recipe "Trains and tests a recogniser on LibriSpeech: English audiobooks." "$@"

downloads=$work/corpus
wanted=()

# Prints the parts of the corpus whose names begin with $1: its lists, if it has any, or its folders.
parts_present() {
  if [[ -f $corpus/splits/train.txt ]]; then
    find -L "$corpus/splits" -maxdepth 1 -name "$1*.txt" -printf '%f\n' | sed 's/\.txt$//'
  else
    find -L "$corpus" -mindepth 1 -maxdepth 1 -type d -name "$1-*" -printf '%f\n'
  fi | sort | paste -s -d ,
}

# Turns an official model's name in the variable $1 into the path of its copy, or of its download.
locate_official_lm() {
  local name=${!1} folder
  [[ $name =~ ^[34]-gram[^/]*\.arpa\.gz$ && ! -f $name ]] || return 0
  for folder in "$corpus"{,/lm,/../lm} "$downloads/lm"; do
    [[ ! -f $folder/$name ]] || break
  done
  [[ -f $folder/$name ]] || wanted+=("$name")
  printf -v "$1" %s "$folder/$name"
}

if [[ -z $corpus ]]; then
  corpus=$downloads/LibriSpeech
  [[ $train_parts != auto ]] || train_parts=train-clean-5
  [[ $dev_parts != auto ]] || dev_parts=dev-clean-2
  [[ $test_parts != auto ]] || test_parts=test-clean
  read -ra wanted <<<"${train_parts//,/ } ${dev_parts//,/ } ${test_parts//,/ }"
  [[ $extra_lm != auto ]] || extra_lm=3-gram.pruned.1e-7.arpa.gz
else
  [[ ! -d $corpus/LibriSpeech ]] || corpus=$corpus/LibriSpeech
  [[ -n $(find -L "$corpus" -mindepth 4 -maxdepth 4 -name '*.trans.txt' -print -quit) ]] ||
    die "$corpus is not a copy of LibriSpeech: it has no PART/SPEAKER/CHAPTER/*.trans.txt."
  [[ $train_parts != auto ]] || train_parts=$(parts_present train)
  [[ $dev_parts != auto ]] || dev_parts=$(parts_present dev)
  [[ $test_parts != auto ]] || test_parts=$(parts_present test)
  if [[ $extra_lm == auto ]]; then
    extra_lm=3-gram.pruned.1e-7.arpa.gz
    locate_official_lm extra_lm
    [[ -f $extra_lm ]] || extra_lm='' wanted=()
  fi
fi
[[ -z $rescore_lm || -n $extra_lm ]] || die "--rescore-lm needs --extra-lm."
locate_official_lm extra_lm
locate_official_lm rescore_lm

lacks_lexicon=false
if [[ $lexicon == auto ]]; then
  for lexicon in "$corpus"/{,../}{librispeech-lexicon.txt,cmudict.dict,cmudict/cmudict.dict} ''; do
    [[ ! -f $lexicon ]] || break
  done
  [[ "$lm_units $token_type $vocab_size" == 'words unigram 128' ]] || lexicon=''
  [[ -n $lexicon ]] || lacks_lexicon=true
fi

if [[ -n $teacher ]]; then
  require_files "$teacher"
  exp+=-teacher
  require_outside_exp teacher
  lock_work
  lines=$(teacher_lines "$(realpath -s -- "$teacher")" "$work/stages" &&
    echo --teacher-weight=1 && config_lines "$config")
  config=$work/stages/${exp##*/}.conf
  write_lines "$config" "$lines"
fi

# It skips what it has, so it needs no record.
if ((${#wanted[@]} > 0)) && stage_is_selected 0; then
  interruptible "$recipe/local/download.sh" ${url:+"--url=$url"} \
    ${checksums:+"--checksums=$checksums"} "${wanted[*]}" "$downloads"
fi

if $lacks_lexicon && stage_is_selected 4; then
  log "The tokens are no phones. --lexicon cmudict.dict gives far fewer errors."
fi
read -ra test_sets <<<"${test_parts//,/ }"
test_sets[0]="test"
data_options=("--train-parts=$train_parts" "--dev-parts=$dev_parts" "--test-parts=$test_parts")
prepare_data() {
  log "The parts are ${data_options[*]}"
  "$recipe/local/prepare_data.sh" "${data_options[@]}" "$corpus" "$data"
}
run_shared_stages
