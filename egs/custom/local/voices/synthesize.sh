#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../../utils/common.sh"

num_commands=0
num_others=0
language=en
held_out=false
usage="Has espeak-ng and flite speak a data directory's transcripts, and other sentences, whose
transcripts are empty. NEW_DIR becomes a data directory with that audio. The status is 3 if
neither can speak the language.
Usage: synthesize.sh [options] DATA_DIR NEW_DIR
  --num-commands N  Utterances of the transcripts ($num_commands).
  --num-others N    Other sentences ($num_others).
  --language CODE   Of the transcripts ($language).
  --held-out        Use other voices and sentences, for a test.
  --nj N            Parallel jobs ($nj)."
parse_options "$usage" 2 "$@"
text=$(realpath -- "${arguments[0]}")/text dir=$(realpath -m -- "${arguments[1]}")
here=$egs/custom/local/voices

require_integer num_commands 0
require_integer num_others 0
require_boolean held_out
require_files "$text"
require_plain_path "$dir"
[[ ! -e $dir ]] || die "$dir exists. Remove it, or name another folder."
[[ $language =~ ^[a-zA-Z]{2,3}([-_].*)?$ ]] || die "--language must be a code such as de."
language=${language%%[-_]*}
language=${language,,}

# An espeak-ng voice is an accent, which sets the pronunciation, and a variant, which sets the timbre.
accents=$language flite_voices='' seed=1
variants="m1 m2 m4 m5 m7 m8 f1 f3 f5 klatt klatt2 klatt3 klatt4 Andy Annie Denis Gene Lee Mario adam
  anika antonio aunty belinda benjamin boris david edward grandma iven john linda max michel norbert
  paul pedro rob robert steph"
[[ $language != zh ]] || accents=cmn-latn-pinyin
if [[ $language == en ]]; then
  accents="en en-us en-us en-gb-scotland en-gb-x-gbclan en-gb-x-rp en-gb-x-gbcwmd en-029"
  if command -v flite >/dev/null; then flite_voices="kal16 awb rms slt"; fi
fi

make_scratch "${dir%/*}" "${dir##*/}"
cat-text --trim --plain-spaces -- "$text" >"$scratch/text"
# Capitals would be spelled out.
normalize-text --case=lower "--language=$language" --punctuation=keep --tags=remove \
  --unicode-form=nfc "$scratch/text" "$scratch/spoken"

# For what it cannot read, such as kanji, espeak-ng says some English, which it marks with (en).
speaks_language() {
  awk 'NF > 1 { $1 = ""; if (!seen[$0]++ && ++n <= 200) print $0 "." }' "$scratch/spoken" |
    espeak-ng -q -x -v "${accents%% *}" 2>/dev/null |
    awk 'NF > 0 { n++; foreign += /\(en\)/ } END { exit 4 * foreign > n }'
}

if ! speaks_language; then
  if [[ -z $flite_voices ]]; then
    log "espeak-ng is not installed, or cannot read these transcripts in the language '$language'."
    exit 3
  fi
  variants=''
elif $held_out; then
  variants="m3 m6 f2 f4 quincy travis" flite_voices=''
fi
! $held_out || seed=2

mkdir -- "$scratch"/{said,jobs,data,data/wav}
cd -- "$scratch"
ln -s data/wav wav
for ((job = 1; job <= nj; job++)); do echo "cd ${scratch@Q}" >"jobs/$job.sh"; done
awk -v num_commands="$num_commands" -v num_others="$num_others" -v seed=$seed -v nj="$nj" \
  -v accents="$accents" -v variants="${variants//$'\n'/ }" -v flite_voices="$flite_voices" \
  -v other_languages="de de fr es it nl pl pt sv tr" \
  -f "$egs/utils/random.awk" -f "$here/plan.awk" "$here/words.txt" spoken text >list
submit_jobs "$nj" "$scratch/jobs/JOB.log" bash -e "$scratch/jobs/JOB.sh"

sort list | dir=$dir awk -F '\t' '{
  print $1, ENVIRON["dir"] "/" $3 > "data/wav.scp"
  print $1, $2 > "data/utt2spk"
  print $1 ($4 == "" ? "" : " " $4) > "data/text" }'
mv -T -- data "$dir"
