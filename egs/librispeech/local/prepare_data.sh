#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

train_parts=
dev_parts=
test_parts=
usage="Writes DATA/{train,dev,test} from LibriSpeech, as FLAC, Opus or WAV. A part is a folder such as
dev-clean, or the utterances whose ids are in CORPUS/splits/PART.txt.
Usage: prepare_data.sh [options] CORPUS DATA
  --train-parts LIST  The parts that make up train, between commas.
  --dev-parts LIST    Those of dev. With none, it takes every tenth training speaker, at most eight,
                      or the speakers of the dev set that is there.
  --test-parts LIST   The first becomes test, and each further one DATA/PART."
parse_options "$usage" 2 "$@"
corpus=$(realpath -m -- "${arguments[0]}") data=${arguments[1]}

read -ra tests <<<"${test_parts//,/ }"
require_tools cat-text
[[ -d $corpus ]] || die "$corpus is not a folder."
[[ -n ${train_parts//[, ]/} ]] || die "There is no part to train on. Give --train-parts."
((${#tests[@]} > 0)) || die "There is no part to test on. Give --test-parts."
for part in "${tests[@]:1}"; do
  [[ ! $part =~ ^(train|dev|test|lang)$ ]] ||
    die "The part $part can only be the first of --test-parts, since $data/$part has another use."
done

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
lists=$scratch/lists
mkdir "$lists"
find -L "$corpus" -mindepth 4 -maxdepth 4 -type f ! -name '.*' -printf '%P\n' | sort >"$scratch/files"
# The names of the files, and then the lists and transcripts.
(
  cd -- "$corpus"
  cat -- "$scratch/files"
  { [[ ! -d splits ]] || find -L splits -maxdepth 1 -type f -name '*.txt' ! -name '.*'; } |
    cat - "$scratch/files" | sed -n -E '/^splits\/|\.trans\.txt$/p' |
    xargs -d '\n' -r cat-text --mark-files --plain-spaces --
) >"$scratch/texts"

# list_set NAME PARTS
list_set() {
  local message
  message=$(corpus=$corpus parts=${2//,/ } awk -f "$egs/librispeech/local/list_utterances.awk" \
    <"$scratch/texts" 2>&1 >"$lists/$1") || die "$message"
}

hold_out_dev() {
  mv -- "$lists/train" "$scratch/all"
  hold_out_speakers "$scratch/all" "$data/dev" 'rank % 10 == 2 && rank < 80' "$lists"
  [[ -s $lists/dev ]] || die "One training speaker leaves none for dev. Give --dev-parts."
}

# require_apart SET OTHER_SET
require_apart() {
  local utterance
  utterance=$(comm -12 <(cut -f 1 "$lists/$1" | sort) <(cut -f 1 "$lists/$2" | sort) | sed -n 1p)
  [[ -z $utterance ]] ||
    die "$1 and $2 would share utterances, such as $utterance, so the score of $2 would mislead."
}

list_set train "$train_parts"
if [[ -n $dev_parts ]]; then list_set dev "$dev_parts"; else hold_out_dev; fi
list_set test "${tests[0]}"
for part in "${tests[@]:1}"; do list_set "$part" "$part"; done
require_apart train dev
for part in test "${tests[@]:1}"; do
  require_apart train "$part"
  require_apart dev "$part"
done

for part in train dev test "${tests[@]:1}"; do
  "$egs/utils/make_data_dir.sh" "$lists/$part" "$data/$part"
done
