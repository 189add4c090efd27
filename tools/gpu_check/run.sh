#!/usr/bin/env bash
set -uo pipefail
all_parts=(basics ops sanitizer speed corpus decoding peer)
usage="Runs the checks that need a GPU, from the bundle that pack.sh makes, and writes one report.
Usage: run.sh [--emulated] [REPORT [PART...]]
  PART        Of ${all_parts[*]}; by default all. Each ends within 8 minutes.
  --emulated  Rehearse at small sizes on the emulated GPU, which tells nothing about a card.
The status is 0 unless a check failed or ran out of time."

[[ ${1:-} != --help ]] || { echo "$usage" && exit; }
emulated=false
[[ ${1:-} != --emulated ]] || { emulated=true && shift; }
[[ ${1:-} != -* && " ${all_parts[*]} " != *" ${1:-} "* ]] || { echo "$usage" >&2 && exit 1; }
report=$(realpath -m -- "${1:-gpu-check.txt}")
parts=("${@:2}")
((${#parts[@]} > 0)) || parts=("${all_parts[@]}")
for part in "${parts[@]}"; do
  [[ " ${all_parts[*]} " == *" $part "* ]] || { echo "$usage" >&2 && exit 1; }
done
: >>"$report" || exit 1

JEBENA_BUNDLE=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
PATH=$JEBENA_BUNDLE/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
export JEBENA_BUNDLE emulated host_libraries=${LD_LIBRARY_PATH:-}
export LD_LIBRARY_PATH=$JEBENA_BUNDLE/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset JEBENA_CUDA_BACK_END JEBENA_CUDA_DEBUG JEBENA_HOST_FEATURES
! $emulated || export JEBENA_CUDA_BACK_END=$JEBENA_BUNDLE/lib/libjebena_emulated.so
# shellcheck source=tools/gpu_check/checks.sh
. "$JEBENA_BUNDLE/checks.sh"
# shellcheck source=tools/gpu_check/parts.sh
. "$JEBENA_BUNDLE/parts.sh"

lacks_cublas() { [[ $(ldd "$JEBENA_BUNDLE/lib/libjebena_cuda.so") =~ libcublas[^$'\n']*not\ found ]]; }

# The toolkit's, then those of the host's Python, which may be in a virtual environment; then any.
cublas_folders() {
  local site
  printf '%s\n' "${CUDA_HOME:-/usr/local/cuda}/lib64" /usr/local/cuda*/lib64 "${CONDA_PREFIX:-/usr}/lib"
  host_python -c 'import sys; print(*filter(None, sys.path), sep="\n")' 2>/dev/null |
    while read -r site; do printf '%s\n' "$site"/nvidia/*/lib; done
  timeout 20 find /opt /usr -name 'libcublas.so.*' -printf '%h\n' 2>/dev/null
}

if lacks_cublas; then
  known=$LD_LIBRARY_PATH
  while read -r folder; do
    LD_LIBRARY_PATH=$known:$folder
    lacks_cublas || break
    LD_LIBRARY_PATH=$known
  done < <(cublas_folders)
fi

scratch=$(mktemp -d) || exit 1
trap 'rm -rf -- "$scratch"' EXIT
cd -- "$scratch" || exit 1
status=0
seconds_for_part=440 # The search above and the last check's end need some of the 8 minutes.

# check TITLE SECONDS COMMAND... runs one check within its own limit and its part's. The command's
# status 77 says that the host lacks what it needs. The report is whole after every check.
check() {
  local title=$1 limit=$2 start=$SECONDS verdict="NOT RUN" figure
  shift 2
  ! $emulated || limit=$seconds_for_part
  ((limit <= deadline - start)) || limit=$((deadline - start))
  : >output
  if ((limit > 0)); then
    # shellcheck disable=SC2016 # The inner shell expands them.
    timeout --kill-after=3 "$limit" bash -eo pipefail -c '. "$JEBENA_BUNDLE/checks.sh"; "$@"' \
      check "$@" >output 2>&1 </dev/null
    case $? in
      0) verdict=passed ;;
      77) verdict=skipped ;;
      124 | 137) verdict="TIMED OUT" ;;
      *) verdict=FAILED ;;
    esac
  fi
  [[ $verdict == passed || $verdict == skipped ]] || status=1
  figure=$(sed -En 's/^(throughput|result): +//p' output | tail -n 1)
  printf '%-9s %4d s  %s: %s\n' "$verdict" $((SECONDS - start)) "$part" "$title${figure:+: $figure}" |
    tee -a summary
  { echo "===== $title" && cat output; } >>details
  {
    echo "Jebena $(cat "$JEBENA_BUNDLE/commit"), $(date -u +%F)"
    ! $emulated || echo "A rehearsal on the emulated GPU. No figure below is a card's."
    cat summary details
  } >"$report"
  [[ $verdict == passed ]]
}

# A call of cuBLAS that the card refuses must not end the whole run.
check_or_fall_back() {
  check "$@" && return
  [[ ${JEBENA_CUDA_AVOID:-} != all ]] || return 1
  JEBENA_CUDA_AVOID=all check "The same with JEBENA_CUDA_AVOID=all, which then stays" "${@:2}" &&
    export JEBENA_CUDA_AVOID=all
}

part=start deadline=$seconds_for_part
if check_or_fall_back "The card opens and decodes a file" 60 describe_card; then
  export precision=float32
  check_or_fall_back "The card has bf16; if not, all that follows is float32" 20 has_bf16 &&
    precision=bf16
  for part in "${parts[@]}"; do
    "part_$part"
    deadline=$((SECONDS + seconds_for_part))
  done
fi
echo "The report is in $report."
exit "$status"
