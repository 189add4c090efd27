# shellcheck shell=bash
# What every recipe script starts with: the tools on the PATH, messages, options and jobs.
set -euo pipefail
shopt -s inherit_errexit

egs=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
if [[ -f $egs/../tools/activate.sh ]]; then
  # shellcheck source=tools/activate.sh
  . "$egs/../tools/activate.sh"
  is_installed=false tools=$JEBENA_BUILD/bin
else
  is_installed=true tools=${egs%/share/jebena/egs}/bin
fi
export PATH=$tools:$PATH
export LC_ALL=C # Data directories are sorted by bytes.

# shellcheck source=egs/utils/signals.sh
. "$egs/utils/signals.sh"
# shellcheck source=egs/utils/files.sh
. "$egs/utils/files.sh"

# Steps inherit these from their recipe, since they change how a stage runs but not its result.
nj=${JEBENA_NJ:-$("$egs/utils/num_cpus.sh")}
cmd=${JEBENA_CMD:-run_jobs.sh}

log() { echo "${0##*/}: $*" >&2; }

die() {
  log "$@"
  exit 1
}

require_files() {
  local file
  for file in "$@"; do
    [[ -f $file && -r $file ]] || die "Cannot read $file: it is missing or not a readable file."
  done
}

require_tools() {
  local tool
  for tool in "$@"; do
    ! command -v "$tool" >/dev/null || continue
    ! $is_installed || die "$tool is not in $tools or on the PATH. Install it."
    die "$tool is not in $tools or on the PATH. Run 'make' in $JEBENA_ROOT."
  done
}

# require_integer VARIABLE MINIMUM
require_integer() {
  if [[ ! ${!1} =~ ^(0|[1-9][0-9]{0,8})$ ]] || ((${!1} < $2)); then
    die "--${1//_/-} must be a whole number of at least $2, not '${!1}'."
  fi
}

# require_boolean VARIABLE
require_boolean() {
  [[ ${!1} == true || ${!1} == false ]] || die "--${1//_/-} must be true or false, not '${!1}'."
}

# A comma would split an "ark,scp:" specifier, and job runners replace JOB wherever it appears.
require_plain_path() {
  [[ $1 != *[,$'\t\n']* && $1 != *JOB* ]] ||
    die "The path $1 must not contain a comma, a tab, a line break or the word JOB."
}

# parse_options USAGE NUM_ARGUMENTS "$@"
# Each line of USAGE that starts with "  --some-name" declares an option, which sets $some_name
# from "--some-name VALUE" or "--some-name=VALUE". If the line shows no VALUE, the name alone means
# true. The other words go into the array $arguments.
parse_options() {
  local usage_text=$1 num_arguments=$2 option value
  shift 2
  arguments=()
  while (($# > 0)); do
    option=${1%%=*}
    if [[ $1 == --help || $1 == -h ]]; then
      echo "$usage_text"
      exit
    elif [[ $1 != --* ]]; then
      arguments+=("$1")
    elif [[ $option == *' '* || $usage_text != *$'\n'"  $option "* ]]; then
      die "Unknown option $option. See --help."
    else
      if [[ $1 == *=* ]]; then
        value=${1#*=}
      elif [[ $usage_text == *$'\n'"  $option  "* && ! ${2:-} =~ ^(true|false)$ ]]; then
        value=true
      else
        [[ $# -gt 1 && $2 != --* ]] || die "$option needs a value."
        shift
        value=$1
      fi
      option=${option#--}
      printf -v "${option//-/_}" %s "$value"
    fi
    shift
  done
  ((${#arguments[@]} == num_arguments)) ||
    die "Expected $num_arguments arguments besides the options, but got ${#arguments[@]}." \
      "See --help."
  require_integer nj 1
}

# hold_out_speakers LIST EARLIER_DEV RULE DIR
# Divides a list for make_data_dir.sh into DIR/train and DIR/dev. Dev keeps the speakers that it had,
# since the others may have been trained on. Failing that, it takes those whose `rank` in sorted order
# satisfies RULE, an expression of awk.
hold_out_speakers() {
  local earlier=
  [[ ! -f $2/spk2utt ]] || earlier=$(cat-text --plain-spaces -- "$2/spk2utt" | cut -d ' ' -f 1 |
    sort | comm -12 - <(cut -f 2 -- "$1" | sort -u) | paste -s -d ' ')
  sort -t $'\t' -k 2,2 -- "$1" | earlier=" $earlier " dir=$4 awk -F '\t' '
    $2 "" != speaker { speaker = $2 ""; rank++ }
    { is_dev = ENVIRON["earlier"] == "  " ? '"$3"' : index(ENVIRON["earlier"], " " $2 " ") }
    { print > (ENVIRON["dir"] (is_dev ? "/dev" : "/train")) }'
}

# Sets the array $runner to $cmd: a program, perhaps followed by its options. Our own runners need
# no path.
find_runner() {
  runner=("$cmd")
  [[ -f $cmd ]] || read -ra runner <<<"$cmd"
  case ${runner[0]:-} in
    run_jobs.sh | slurm_jobs.sh) runner[0]=$egs/utils/${runner[0]} ;;
  esac
  command -v "${runner[0]:-}" >/dev/null || die "The job runner '$cmd' is not a program."
}

# submit_jobs N LOG COMMAND...
# Has $cmd run the jobs JOB=1:N, at most $nj at a time. They divide this machine's cores, unless the
# runner gives them others.
submit_jobs() {
  local runner threads at_once=$(($1 < nj ? $1 : nj))
  find_runner
  (($1 == at_once)) || runner+=(--max-jobs-run "$at_once")
  threads=$(($("$egs/utils/num_cpus.sh") / at_once))
  OMP_NUM_THREADS=$((threads > 0 ? threads : 1)) interruptible "${runner[@]}" "JOB=1:$1" "${@:2}"
}

# show_warnings N LOG: shows the first few in the logs of those jobs, which nobody would open.
show_warnings() {
  local job
  for ((job = 1; job <= $1; job++)); do grep -a -s ': WARNING: ' -- "${2//JOB/$job}" || true; done |
    awk '!seen[$0]++ && ++n <= 3' >&2
}

# Sets the array $mpirun. The ranks divide the cores among themselves, so it binds and counts none.
require_mpirun() {
  command -v mpirun >/dev/null || die "Several ranks need mpirun. Install Open MPI, and run make."
  # shellcheck disable=SC2034 # For the caller.
  mpirun=(mpirun --oversubscribe --bind-to none)
}
