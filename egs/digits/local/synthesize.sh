#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

num_train=1250
num_test=150
seed=1
usage="Synthesises strings of one to seven digits into DIR/wav, listed in DIR/{train,dev,test}.tsv.
DIR/about.txt says how the voices were divided.
Usage: synthesize.sh [options] DIR
  --num-train N  Training utterances ($num_train).
  --num-test N   Utterances in each of dev and test ($num_test).
  --seed N       Decides the digits, speeds and pitches ($seed).
  --nj N         Parallel jobs ($nj)."
parse_options "$usage" 1 "$@"
corpus=$(realpath -m -- "${arguments[0]}")

require_integer num_train 1
require_integer num_test 1
require_integer seed 0
require_plain_path "$corpus"
require_tools flite

flite_voices="kal16 awb rms slt"
# An espeak-ng voice is an accent, which sets the pronunciation, and a variant, which sets the
# timbre. "en-gb" would silently ignore the variant, hence "en".
accents="en en-us en-gb-scotland en-gb-x-gbclan en-gb-x-rp en-gb-x-gbcwmd en-029"
declare -A variants=(
  [train]="m1 m2 m4 m5 m7 m8 f1 f3 f5 klatt klatt2 klatt4 Andy Annie Denis Gene Lee adam anika
           belinda boris david edward grandma iven john linda max michel norbert paul steph"
  [dev]="m6 f4 quincy"
  [test]="m3 f2 travis")
if command -v espeak-ng >/dev/null; then
  about="The speech is synthetic (flite and espeak-ng). Dev and test have voices not trained on."
else
  variants=([train]="" [dev]="" [test]="")
  about="The speech is synthetic. espeak-ng is not installed, and flite has too few voices to hold"
  about+=" any out, so dev and test are new strings in the SAME voices as training."
fi

make_scratch "$corpus" speech
mkdir -- "$scratch"/{wav,jobs}
cd -- "$scratch"
for ((job = 1; job <= nj; job++)); do echo "cd ${scratch@Q}" >"jobs/$job.sh"; done
stream=$((3 * seed))
for part in train dev test; do
  count=$num_test
  [[ $part != train ]] || count=$num_train
  awk -v part="$part" -v count="$count" -v seed=$((++stream)) -v nj="$nj" -v accents="$accents" \
    -v variants="${variants[$part]//$'\n'/ }" -v flite_voices="$flite_voices" \
    -f "$egs/utils/random.awk" -f "$egs/digits/local/plan_utterances.awk" >"$part.tsv"
done
cd -- "$OLDPWD"

submit_jobs "$nj" "$scratch/jobs/JOB.log" bash -e "$scratch/jobs/JOB.sh"
echo "$about" >"$scratch/about.txt"

trap '' INT TERM HUP QUIT
mkdir -p -- "$corpus/wav"
# Only what an earlier run has listed is ours to remove.
for list in "$corpus"/{train,dev,test}.tsv; do
  [[ -f $list && -f $corpus/about.txt ]] || continue
  cut -f 3 -- "$list" | sed -n -E '\,^wav/(flite|espeak)_[^/]+\.wav$,p' |
    (cd -- "$corpus" && xargs -d '\n' rm -f --)
done
[[ -f $corpus/about.txt ]] || back_up "$corpus" {train,dev,test}.tsv
find "$scratch/wav" -type f -exec mv -t "$corpus/wav" -- {} +
replace_all "$corpus" "$scratch"/{train,dev,test}.tsv "$scratch/about.txt"
