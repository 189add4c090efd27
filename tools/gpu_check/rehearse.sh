#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../activate.sh"

usage="Runs BUILD/gpu-check.tar.xz on the emulated GPU, at small sizes, in a root that has only the C
library, the shell's tools, and cuBLAS where pip would put it. Writes BUILD/gpu-rehearsal.txt.
Usage: [PYTHON=PREFIX] tools/gpu_check/rehearse.sh [PART...]
  PYTHON  A conda environment with PyTorch and Transformers, for the peers to run on the CPU."
[[ ${1:-} != --help ]] || { echo "$usage" && exit; }

die() {
  echo "rehearse.sh: $*" >&2
  exit 1
}

archive=$JEBENA_BUILD/gpu-check.tar.xz
report=$JEBENA_BUILD/gpu-rehearsal.txt
[[ -f $archive ]] || die "$archive is missing. Run 'make gpu-check'."
isolate=(unshare --mount --net --pid --fork --kill-child)
((EUID == 0)) || isolate+=(--map-root-user)
"${isolate[@]}" true || die "This machine allows no namespaces, so there can be no clean root."

root=$(mktemp -d)
trap 'rm -rf --one-file-system -- "$root"' EXIT
mkdir -p "$root"/{usr/bin,dev,proc,tmp,check}
ln -s usr/bin "$root/bin"
programs=()
for name in bash env awk cat cut date diff dirname find grep ldd mkdir mktemp nproc realpath rm sed \
  sort tail tee timeout; do
  programs+=("$(PATH=/usr/bin:/bin type -P "$name")")
  cp -L -- "${programs[-1]}" "$root/usr/bin/$name"
done
libraries=$({ ldd "${programs[@]}" 2>/dev/null || true; } | grep -Eo '/[^ ]+\.so[^ :]*' | sort -u)
libc_folder=$(dirname -- "$(grep -m 1 '/libc\.so' <<<"$libraries")")
# shellcheck disable=SC2086 # The paths have no spaces.
cp -L --parents $libraries "$libc_folder"/lib{mvec,dl,pthread,rt,util}.so.[0-9] "$root"
cp -L --parents "$libc_folder"/libm.so.[0-9] "$root"
tar -C "$root/check" -xf "$archive"

# Pairs of what is lent to the root, read-only, and its place there.
cublas=/opt/venv/lib/python3/site-packages/nvidia/cublas/lib
lent=(/dev/null /dev/null /dev/urandom /dev/urandom)
while read -r name path; do
  lent+=("$path" "$cublas/$name")
done < <(ldd "$JEBENA_BUILD/lib/libjebena_cuda.so" | awk '/libcublas/ { print $1, $3 }')
python=${PYTHON:+$(realpath -- "$PYTHON")}
[[ -z $python ]] || lent+=("$python" "$python")

# shellcheck disable=SC2317 # The shell in the new namespaces calls it.
enter() {
  local i
  for ((i = 0; i < ${#lent[@]}; i += 2)); do
    mkdir -p -- "$(dirname -- "$root${lent[i + 1]}")"
    if [[ -d ${lent[i]} ]]; then mkdir -- "$root${lent[i + 1]}"; else : >"$root${lent[i + 1]}"; fi
    mount --bind -o ro -- "${lent[i]}" "$root${lent[i + 1]}"
  done
  mount -t proc proc "$root/proc"
  ln -s /proc/self/fd "$root/dev/fd"
  chroot "$root" env -i "PATH=/usr/bin${python:+:$python/bin}" HOME=/tmp USER=root \
    ${OMP_NUM_THREADS:+"OMP_NUM_THREADS=$OMP_NUM_THREADS"} \
    /check/gpu-check/run.sh --emulated /check/report.txt "$@"
}

status=0
"${isolate[@]}" bash -ec "$(declare -p root lent python && declare -f enter); enter \"\$@\"" rehearse "$@" ||
  status=$?
cp -- "$root/check/report.txt" "$report"
echo "The rehearsal's report is in $report."
grep -q "=> $cublas/" "$report" || die "The bundle did not find cuBLAS in $cublas."
exit "$status"
