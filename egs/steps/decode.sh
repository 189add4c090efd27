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
require_tools asr-decode cat-text compute-wer split-data-dir
for file in "$exp/$part".{hyp,ref,wer}; do
  [[ ! $file -ef $model && ! $file -ef $config ]] || die "$file is an input, and would be replaced."
done
make_scratch "$exp" "$part"
config_lines "$config" >"$scratch/decode.conf"
cat-text -- "$data/text" >"$scratch/$part.ref"

# A speaker stays in one job, since a model may normalise by speaker.
num_speakers=$(cat-text --trim -- "$data/text" | wc -l)
if [[ -f $data/utt2spk ]]; then
  num_speakers=$(cat-text --plain-spaces -- "$data/utt2spk" | awk 'NF > 1 && !seen[$2]++' | wc -l)
elif [[ -f $data/spk2utt ]]; then
  num_speakers=$(cat-text --trim -- "$data/spk2utt" | wc -l)
fi
((nj <= num_speakers)) || nj=$((num_speakers > 0 ? num_speakers : 1))
parts=$scratch/parts source=$data
mkdir -- "$parts"
if ((nj > 1)); then
  quietly split-data-dir "$data" "$nj" "$parts"
  source=$parts/JOB
fi
submit_jobs "$nj" "$exp/log/decode_$part.JOB.log" \
  asr-decode "--config=$scratch/decode.conf" "$model" "$source" "$parts/JOB.hyp"
show_warnings "$nj" "$exp/log/decode_$part.JOB.log"
sort -s -k 1,1 -- "$parts"/*.hyp >"$scratch/$part.hyp"
compute-wer "ark:$data/text" "ark:$scratch/$part.hyp" >"$scratch/$part.wer"
[[ ! -s $data/utt2labeller ]] ||
  echo "Model-labelled references: $(wc -l <"$data/utt2labeller")." >>"$scratch/$part.wer"
# The user's own file stays as they wrote it.
[[ $config -ef $exp/decode.conf ]] || replace_all "$exp" "$scratch/decode.conf"
replace_all "$exp" "$scratch/$part".{ref,hyp,wer}
