#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

model=
usage="Decodes a data directory named PART. Writes EXP/PART.hyp, its score EXP/PART.wer, the
references EXP/PART.ref, and the options used, EXP/decode.conf.
Usage: decode.sh [options] CONFIG EXP DATA_DIR
  --model FILE  The model (EXP/final.safetensors).
  --nj N        Parallel jobs, at most one for each speaker ($nj).
  --cmd CMD     A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd)."
parse_options "$usage" 3 "$@"
config=${arguments[0]} exp=${arguments[1]} data=${arguments[2]}
model=${model:-$exp/final.safetensors}
part=$(basename -- "$data")

require_files "$config" "$model" "$data/text"
require_plain_path "$exp"
require_tools asr-decode compute-wer split-data-dir
options=$(config_lines "$config")
mkdir -p -- "$exp"
rm -f -- "$exp/$part".{hyp,ref,wer}
echo "$options" >"$exp/decode.conf"

# A speaker stays in one job, since a model may normalise by speaker.
num_speakers=$(wc -l <"$data/text")
[[ ! -f $data/utt2spk ]] || num_speakers=$(awk 'NF > 1 && !seen[$2]++' <"$data/utt2spk" | wc -l)
((nj <= num_speakers)) || nj=$((num_speakers > 0 ? num_speakers : 1))
parts=$exp/$part.parts source=$data
rm -rf -- "$parts"
mkdir -- "$parts"
if ((nj > 1)); then
  messages=$(split-data-dir "$data" "$nj" "$parts" 2>&1) || die "$messages"
  source=$parts/JOB
fi
submit_jobs "$nj" "$exp/log/decode_$part.JOB.log" \
  asr-decode "--config=$exp/decode.conf" "$model" "$source" "$parts/JOB.hyp"
sort -s -k 1,1 -- "$parts"/*.hyp >"$parts/all"
cat -- "$data/text" >"$exp/$part.ref"
mv -- "$parts/all" "$exp/$part.hyp"
rm -r -- "$parts"
score=$(compute-wer "ark:$data/text" "ark:$exp/$part.hyp")
echo "$score" >"$exp/$part.wer"
