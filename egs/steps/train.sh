#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

num_ranks=1
lexicon=
usage="Trains a model into EXP. An interrupted run resumes; one with other options or data is first
moved to EXP.old.N.
Usage: train.sh [options] CONFIG TRAIN_DIR DEV_DIR LANG EXP
  --lexicon FILE  The pronunciation dictionary, if LANG holds its phones.
  --cmd CMD       A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd).
                  Plain run_jobs.sh trains on this terminal.
  --num-ranks N   Processes that train together, one for each GPU ($num_ranks)."
parse_options "$usage" 5 "$@"
config=${arguments[0]} train=${arguments[1]} dev=${arguments[2]} lang=${arguments[3]}
exp=$(realpath -m -- "${arguments[4]}")

require_files "$config" "$train/text" "$dev/text" "$lang/tokens.txt" ${lexicon:+"$lexicon"}
require_tools asr-train
require_integer num_ranks 1
find_runner
# These say how a run is carried out, not what it learns.
incidental='max-memory|device|num-threads|(checkpoint|dev|log)-steps|keep-[a-z]+|max-unreadable'
incidental+='|rank-timeout|profile|verbose'
inputs=$(config_lines "$config" | sed -E "/^--($incidental)(=|$)/d" &&
  fingerprint {"$train","$dev"}/{wav.scp,text,segments,utt2spk,audio.cksum,feats.conf,feats.cksum} \
    "$lang/tokens.txt" ${lexicon:+"$lexicon"})
if [[ -d $exp && -n $(ls -A -- "$exp") && $(cat -- "$exp/inputs" 2>/dev/null) != "$inputs" ]]; then
  number=1
  while [[ -e $exp.old.$number ]]; do ((++number)); done
  mv -- "$exp" "$exp.old.$number"
  log "The options or data have changed, so the earlier run is now in $exp.old.$number."
fi
mkdir -p -- "$exp"
echo "$inputs" >"$exp/inputs"

command=(asr-train "--config=$config" ${lexicon:+"--lexicon=$lexicon"} "$train" "$dev" "$lang" "$exp")
if [[ ${runner[0]} == */slurm_jobs.sh ]]; then
  runner+=(--num-ranks "$num_ranks")
elif ((num_ranks > 1)); then
  # Other runners know no ranks, so these share the one machine that the job gets.
  require_mpirun
  command=("${mpirun[@]}" -n "$num_ranks" "${command[@]}")
fi
[[ ${runner[*]} != "$egs/utils/run_jobs.sh" ]] || exec "${command[@]}"
log "The progress is in $exp/log/train.log."
exec "${runner[@]}" "$exp/log/train.log" "${command[@]}"
