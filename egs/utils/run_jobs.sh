#!/usr/bin/env bash
# shellcheck source=egs/utils/jobs.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/jobs.sh"

usage="Runs jobs side by side on this machine, with the arguments of Kaldi's run.pl.
Usage: run_jobs.sh [options] [JOB=FIRST:LAST] LOG COMMAND...
 e.g.: run_jobs.sh JOB=1:4 log/count.JOB.log sort part.JOB '|' wc -l '>' count.JOB
  --max-jobs-run N  The most jobs at a time (all).
  --num-threads N   Threads of each job, or of each of its ranks, as OMP_NUM_THREADS.
  --num-ranks N     Start the command as this many ranks, with mpirun (1).
Other options, such as --gpu and --mem, are for queues and are ignored.
$jobs_usage"
parse_jobs "$usage" "$@"

[[ -z $num_threads ]] || export OMP_NUM_THREADS=$num_threads
if ((num_ranks > 1)); then
  require_mpirun
  command_pattern="${mpirun[*]} -n $num_ranks $command_pattern"
fi
start_logs

# Each job gets a process group, so that Ctrl-C reaches it only as the SIGTERM from here.
stop_jobs() {
  stop_descendants
  die "Interrupted, so the jobs were stopped. See $log_pattern."
}
trap stop_jobs INT TERM HUP QUIT
for ((job = first; job <= last; job++)); do
  while (($(jobs -r -p | wc -l) >= ${max_jobs_run:-last})); do wait -n || true; done
  set -m
  run_job "$job" >>"$(for_job "$job" "$log_pattern")" 2>&1 &
  set +m
done
wait

failed=()
for ((job = first; job <= last; job++)); do
  [[ $(logged_status "$job") == 0 ]] || failed+=("$job")
done
((${#failed[@]} == 0)) || report_failures "${#failed[@]}" "${failed[0]}"
