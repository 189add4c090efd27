#!/usr/bin/env bash
set -euo pipefail

usage="Installs what 'make bench' compares with, from conda-forge and PyPI. Takes about 2.5 GB.
Usage: tools/bench/install_peers.sh DIR
  DIR/kaldi   Kaldi
  DIR/python  PyTorch with MKL, fast_rnnt, Transformers and ONNX Runtime"

kaldi_packages=('kaldi=5.5.1172=cpu*')
python_packages=('pytorch=2.14.1=cpu_mkl*' numpy pip setuptools pybind11 ninja 'cmake>=3.24,<4')
pypi_packages=(onnxruntime==1.32.0 onnx==1.24.0 onnxscript==0.7.2 safetensors
  transformers==5.27.1 librosa)

die() {
  echo "install_peers.sh: $*" >&2
  exit 1
}

# Makes the environment $1 with the other arguments, unless it has them from an earlier run.
make_environment() {
  local prefix=$1 action=create
  shift
  [[ ! -f $prefix/requested || $(<"$prefix/requested") != "$*" ]] || return 0
  [[ ! -d $prefix/conda-meta ]] || action=install
  "$manager" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" || die "$manager could not install $* in $prefix."
  echo "$*" >"$prefix/requested"
}

# PyPI has only its source, which would download a pybind11 too old for this PyTorch.
install_fast_rnnt() {
  local stand_in=$python/share/installed-pybind11
  mkdir -p "$stand_in"
  echo 'find_package(pybind11 CONFIG REQUIRED GLOBAL)' >"$stand_in/CMakeLists.txt"
  FT_MAKE_ARGS=-j${JOBS:-2} FT_CMAKE_ARGS="-DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=20 \
    -DFT_BUILD_TESTS=OFF -DFT_WITH_CUDA=OFF -DCMAKE_PREFIX_PATH=$python \
    -DFETCHCONTENT_SOURCE_DIR_PYBIND11=$stand_in" \
    python -m pip install --quiet --no-build-isolation --no-deps fast_rnnt==1.3
}

[[ ${1:-} != --help ]] || { echo "$usage" && exit; }
[[ $# == 1 ]] || { echo "$usage" >&2 && exit 1; }
manager=$(type -P micromamba || type -P mamba || type -P conda) ||
  die "The peers come from conda-forge, but none of micromamba, mamba and conda is on the PATH."
peers=$(realpath -m -- "$1")
python=$peers/python

make_environment "$peers/kaldi" "${kaldi_packages[@]}"
make_environment "$python" "${python_packages[@]}"
export PATH=$python/bin:$PATH PIP_ROOT_USER_ACTION=ignore
python -m pip install --quiet "${pypi_packages[@]}" || die "pip could not install ${pypi_packages[*]}."
install_fast_rnnt || die "fast_rnnt did not build. The cases that need it will report it missing."
echo "The peers are in $peers."
