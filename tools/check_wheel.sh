#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/activate.sh"
# Builds the Python package's wheel, and transcribes with it in a fresh environment outside the
# checkout. It needs PyPI. Arguments go to `pip wheel`.

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd -- "$scratch"
python3 -m venv env
# With CMake's own choice of compiler and a folder beside build/, ccache has most of the library.
CXX=${CXX:-c++} env/bin/pip wheel --quiet --no-deps \
  --config-settings=build-dir="$JEBENA_ROOT/build-wheel" "$@" "$JEBENA_ROOT"
env/bin/pip install --quiet jebena-*.whl

digits=$JEBENA_ROOT/tests/data/digits
env/bin/python - "$digits/pauses-v1.safetensors" "$digits/a.wav" <<'END'
import sys

import jebena

text = jebena.Recognizer(sys.argv[1]).transcribe(sys.argv[2]).text
assert text == "nine seven seven", text
END
echo "The wheel transcribes."
