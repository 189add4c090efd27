#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

num_ranks=1
lexicon=
usage="Trains a model into EXP. An interrupted run resumes; one with other options, data or audio is
moved to EXP.old.N, and comes back if the new one fails before it has saved anything. The log is
EXP/log/train.log.
Usage: train.sh [options] CONFIG TRAIN_DIR DEV_DIR LANG EXP
  --lexicon FILE  The pronunciation dictionary, if LANG holds its phones.
  --cmd CMD       A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd).
                  Plain run_jobs.sh trains on this terminal.
  --num-ranks N   Processes that train together, one for each GPU ($num_ranks)."
parse_options "$usage" 5 "$@"
config=${arguments[0]} train=${arguments[1]} dev=${arguments[2]} lang=${arguments[3]}
exp=$(realpath -m -- "${arguments[4]}")

require_files "$config" "$train/text" "$dev/text" "$lang/tokens.txt" ${lexicon:+"$lexicon"}
require_tools asr-train cat-text stamp-audio
require_integer num_ranks 1
find_runner
# These say how a run is carried out, not what it learns.
incidental='max-memory|device|num-threads|(checkpoint|dev|log)-steps|keep-[a-z-]+|max-unreadable'
incidental+='|rank-timeout|allow-changed-audio|recompute-layers|teacher-cache|profile|verbose'
inputs=$(config_lines "$config" | sed -E "/^--($incidental)(=|$)/d" &&
  fingerprint {"$train","$dev"}/{wav.scp,text,segments,utt2spk,audio.cksum,feats.conf,feats.cksum} \
    "$lang/tokens.txt" ${lexicon:+"$lexicon"})
make_scratch "${exp%/*}" "${exp##*/}"
# asr-train holds this lock, also when no recipe has started it.
[[ ! -d $exp ]] || try_lock 0 <"$exp" || die "Another run is training in $exp."

reason=
[[ $(cat -- "$exp/inputs" 2>/dev/null) == "$inputs" ]] || reason="The options or data have changed."
# feats.cksum speaks for stored features, and asr-train refuses them if they are stale.
if [[ -f $train/wav.scp && ! (-f $train/feats.scp && -f $train/feats.cksum) ]]; then
  stamp_audio "$train" "$exp/inputs.stamps" "$scratch/inputs.stamps"
  reason=${audio_change:-$reason}
fi

restore_earlier_run() {
  rm -rf -- "$scratch"
  [[ -z $(find "$exp" -maxdepth 1 -name '*.safetensors' ! -name 'lengths.*') ]] || return 0
  rm -r -- "$exp"
  mv -T -- "$earlier" "$exp"
  log "Nothing was saved, so the earlier run is back in $exp."
}

if [[ -n $reason && -d $exp && -n $(ls -A -- "$exp") ]]; then
  for path in "$config" "$train" "$dev" "$lang" ${lexicon:+"$lexicon"}; do
    [[ $(realpath -- "$path")/ != "$exp"/* ]] ||
      die "$path is within $exp, which would be moved aside. Choose another EXP."
  done
  number=1
  while [[ -e $exp.old.$number ]]; do ((++number)); done
  earlier=$exp.old.$number
  mv -T -- "$exp" "$earlier"
  mkdir -- "$exp"
  trap restore_earlier_run EXIT
  log "$reason The earlier run is now in $earlier."
fi
mkdir -p -- "$exp"
write_lines "$exp/inputs" "$inputs"
[[ ! -e $scratch/inputs.stamps ]] || replace_all "$exp" "$scratch/inputs.stamps"

command=(asr-train "--config=$config" ${lexicon:+"--lexicon=$lexicon"} "$train" "$dev" "$lang" "$exp")
if [[ ${runner[0]} == */slurm_jobs.sh ]]; then
  runner+=(--num-ranks "$num_ranks")
elif ((num_ranks > 1)); then
  # Other runners know no ranks, so these share the one machine that the job gets.
  require_mpirun
  command=("${mpirun[@]}" -n "$num_ranks" "${command[@]}")
fi

# It outlasts any signal, since the trainer still logs while it saves.
copy_to_log() {
  trap '' INT TERM HUP QUIT
  tee -p -a -- "$log_file" >&2 || true
}

show_and_log() { { "$@" 2>&1 >&3 3>&- | copy_to_log; } 3>&1; }

log_file=$exp/log/train.log
mkdir -p -- "$exp/log"
if [[ ${runner[*]} == "$egs/utils/run_jobs.sh" ]]; then
  command=(show_and_log "${command[@]}")
else
  log "The progress is in $log_file."
  # A runner begins its log afresh.
  [[ ! -f $log_file ]] || cat -- "$log_file" >>"$exp/log/train.earlier.log"
  command=("${runner[@]}" "$log_file" "${command[@]}")
fi
interruptible "${command[@]}"
