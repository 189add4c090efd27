#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/activate.sh"

if (($# > 0)); then
  echo "Builds the tests of the engine and the thread pool with ThreadSanitizer, in build-tsan/, and"
  echo "runs them. It takes no arguments."
  exit
fi

cd "$JEBENA_ROOT"
cmake -S . -B build-tsan -G Ninja --log-level=WARNING -DJEBENA_TSAN=ON -DJEBENA_CUDA=OFF -DJEBENA_MPI=OFF
cmake --build build-tsan --parallel "${JOBS:-$(egs/utils/num_cpus.sh)}" --target base_test recognizer_test
# GCC 12's runtime cannot start with as many random address bits as new kernels use.
run() { TSAN_OPTIONS=halt_on_error=1 setarch --addr-no-randomize "build-tsan/tests/$1" "--gtest_filter=$2"; }
run base_test 'Parallel.*'
run recognizer_test 'Engine.*:Recognizer.*'
