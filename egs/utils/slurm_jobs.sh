#!/usr/bin/env bash
# shellcheck source=egs/utils/jobs.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/jobs.sh"

usage="Runs jobs as a Slurm job array and waits for them, with the arguments of Kaldi's slurm.pl.
Usage: slurm_jobs.sh [options] [JOB=FIRST:LAST] LOG COMMAND...
 e.g.: slurm_jobs.sh --mem 2G --partition short JOB=1:4 log/count.JOB.log wc -l part.JOB
  --max-jobs-run N  The most jobs at a time (all).
  --num-ranks N     Start the command as this many ranks, with srun (1).
  --num-threads N   Processors for each job, or for each of its ranks (1).
  --gpu N           GPUs, likewise (0).
  --mem SIZE        Memory, likewise, such as 4G (the partition's default).
Any other --name VALUE, such as --time or --account, goes to sbatch.
$jobs_usage"
parse_jobs "$usage" "$@"
num_threads=${num_threads:-1}
longest_pause=10     # Seconds between questions to the controller.
seconds_for_files=60 # That a network file system may take to show what a job has written.

command -v sbatch >/dev/null ||
  die "sbatch is not on the PATH. Run this on a Slurm cluster, or use run_jobs.sh."
[[ $log_pattern != *\\* ]] || die "Slurm cannot write a log with a backslash in it: $log_pattern"

# Within an allocation, these describe it. The jobs would inherit them, and their srun would ask for
# that allocation's memory, tasks and binding. Those that lead to the cluster stay.
if [[ -n ${SLURM_JOB_ID:-} ]]; then
  for variable in "${!SLURM_@}" "${!SLURMD_@}" "${!SRUN_@}" "${!PMIX_@}" "${!PMI_@}"; do
    case $variable in
      SLURM_CONF | SLURM_CONF_SERVER | SLURM_CLUSTERS | SLURM_JWT | SLURM_MPI_TYPE | PMIX_MCA_*) ;;
      *) unset "$variable" ;;
    esac
  done
fi

name=${log_pattern##*/}
options=(--parsable --export=ALL "--job-name=${name%%.*}" --open-mode=append
  "--array=$first-$last${max_jobs_run:+%$max_jobs_run}"
  "--output=$(for_job %a "${log_pattern//%/%%}")"
  "--ntasks=$num_ranks" "--cpus-per-task=$num_threads")
if ((num_ranks == 1)); then
  ((gpu == 0)) || options+=("--gres=gpu:$gpu")
  options+=(${mem:+"--mem=$mem"})
else
  # Unbound, since NCCL's quickest paths need each rank to see the other GPUs of its machine.
  ((gpu == 0)) || options+=("--gpus-per-task=$gpu")
  if [[ -n $mem ]]; then
    mebibytes=$(numfmt --from=iec --to-unit=1048576 "$(sed -E 's/[0-9]$/&M/' <<<"${mem^^}")")
    options+=("--mem-per-cpu=$(((mebibytes + num_threads - 1) / num_threads))M")
  fi
  srun="srun --mpi=${SLURM_MPI_TYPE:-pmix} --kill-on-bad-exit --cpus-per-task=$num_threads"
  ((gpu == 0)) || srun+=" --gpu-bind=none"
  command_pattern="$srun $command_pattern"
fi

job_script() {
  echo '#!/usr/bin/env bash'
  echo "export OMP_NUM_THREADS=$num_threads"
  declare -p job_name command_pattern end_mark
  declare -f for_job run_job
  # shellcheck disable=SC2016 # The job expands it.
  echo 'run_job "$SLURM_ARRAY_TASK_ID"'
}

id=
# shellcheck disable=SC2317 # A trap calls it.
cancel_jobs() {
  trap '' INT TERM HUP QUIT
  [[ -z $id ]] || scancel "$id"
  die "Interrupted, so Slurm job $id was cancelled. See $log_pattern."
}

# Updates $states, by job. Fails while some job has not ended, or the controller does not answer.
states=()
waiting_for=
have_all_ended() {
  local listing job state reason num_active=0
  if ! listing=$(squeue --noheader --array --states=all "--jobs=$id" --format='%K %T %r' 2>&1); then
    [[ $listing == *'Invalid job id'* ]] || { waiting_for=$listing && return 1; }
    listing=
  fi
  waiting_for=
  while read -r job state reason; do
    case $state in
      COMPLETED | FAILED | CANCELLED | TIMEOUT | OUT_OF_MEMORY | NODE_FAIL | PREEMPTED | BOOT_FAIL | \
        DEADLINE)
        # Parts of an array that never started are listed as a range.
        if [[ $job =~ ^[0-9]+$ ]]; then states[job]=$state; else state_of_rest=$state; fi
        ;;
      '') ;;
      *)
        ((++num_active))
        [[ $state != PENDING || $reason == JobArrayTaskLimit ]] || waiting_for=$reason
        ;;
    esac
  done <<<"$listing"
  ((num_active == 0))
}

wait_for_jobs() {
  local tenths=2 has_explained=false
  SECONDS=0
  until have_all_ended; do
    if ((SECONDS > 60)) && [[ -n $waiting_for ]] && ! $has_explained; then
      log "Slurm job $id is waiting: $waiting_for"
      has_explained=true
    fi
    sleep "$((tenths / 10)).$((tenths % 10))" &
    wait $!
    ((tenths >= 10 * longest_pause)) || tenths=$((tenths + 1 + tenths / 10))
  done
}

# Slurm forgets jobs a while after they end; then the log decides.
has_succeeded() {
  [[ ${states[$1]:-${state_of_rest:-COMPLETED}} == COMPLETED ]] || return 1
  while [[ -z $(logged_status "$1") ]] && ((SECONDS < seconds_for_files)); do sleep 1; done
  [[ $(logged_status "$1") == 0 ]]
}

start_logs
trap cancel_jobs INT TERM HUP QUIT
answer=$(job_script | sbatch "${options[@]}" "${other_options[@]}") ||
  die "sbatch did not accept the jobs of $log_pattern."
id=${answer%%;*}
wait_for_jobs

SECONDS=0
failed=()
for ((job = first; job <= last; job++)); do
  has_succeeded "$job" || failed+=("$job")
done
((${#failed[@]} > 0)) || exit 0
case ${states[failed[0]]:-${state_of_rest:-FAILED}} in
  FAILED | COMPLETED) fate= ;;
  CANCELLED) fate="was cancelled" ;;
  TIMEOUT) fate="ran out of time; raise --time" ;;
  OUT_OF_MEMORY) fate="ran out of memory; raise --mem" ;;
  *) fate="ended as ${states[failed[0]]:-$state_of_rest}" ;;
esac
report_failures "${#failed[@]}" "${failed[0]}" "$fate"
