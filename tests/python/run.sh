#!/usr/bin/env bash
set -euo pipefail
# Tests the Python package, laid out as in a wheel, with a finished build's library.
# Usage: tests/python/run.sh BUILD [unittest's options]

build=$(realpath -- "$1")
shift
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
DESTDIR='' cmake --install "$build" --component python --prefix "$scratch" >/dev/null

# The first on the PATH may be a user's own, which lacks the system's NumPy.
while read -r -u 3 python; do
  "$python" -c 'import numpy' 2>/dev/null || continue
  PATH=$build/bin:$PATH PYTHONPATH=$scratch "$python" -B -W error -m unittest discover \
    --start-directory "$(dirname -- "${BASH_SOURCE[0]}")" --pattern '*_test.py' "$@"
  exit
done 3< <(type -ap python3)
echo "Skipped: no python3 has NumPy. Run tools/install_dependencies.sh --python."
exit 77
