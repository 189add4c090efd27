#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/activate.sh"

usage="Installs what is missing for building, testing and the recipes: Debian or Ubuntu packages, or,
without root or apt, a conda-forge environment in tools/env (or in \$JEBENA_ENV).
Usage: tools/install_dependencies.sh [--python] [--lint] [--bench] [--slurm] [--onnx]
         [--browser] [--conda]
  --python  Also install Python with NumPy and venv, for the tests of the Python package.
  --lint    Also install the tools of 'make lint'.
  --bench   Also install Python, for 'make bench'.
  --slurm   Also install Slurm, for tools/local_slurm.sh and its tests. Only apt has it.
  --onnx    Also install ONNX Runtime and sherpa-onnx, for the tests of asr-export-onnx.
  --browser Also install Chromium, for the tests of asr-serve's page. Only with apt.
  --conda   Use conda-forge even where apt would work."

debian_packages=(g++ cmake ninja-build ccache pkg-config libdnnl-dev libsndfile1-dev libsoxr-dev
  libmpg123-dev libsentencepiece-dev libeigen3-dev libgtest-dev libgmock-dev nlohmann-json3-dev
  libxxhash-dev libfst-dev libfst-tools zlib1g-dev libboost-context-dev flite
  espeak-ng curl libzip-dev libopenmpi-dev openmpi-bin dpkg-dev time libcurl4-openssl-dev
  libssl-dev libarchive-dev libyaml-cpp-dev ca-certificates libicu-dev libbz2-dev liblzma-dev
  libfmt-dev bzip2 xz-utils libpoco-dev libonnx-dev libprotobuf-dev)
debian_lint_packages=(clang-format clang-tidy libomp-dev shellcheck jq python3-venv)
debian_slurm_packages=(slurmctld slurmd slurm-client iproute2)
# GCC 13 suits both CUDA 12 and 13. oneDNN's other builds would bring a second thread pool.
conda_packages=(gxx=13 cmake ninja ccache pkg-config 'onednn=*=*omp*' libsndfile soxr mpg123
  libsentencepiece eigen gtest gmock nlohmann_json xxhash openfst zlib libboost-devel
  flite curl libzip openmpi time libcurl openssl libarchive yaml-cpp icu fmt bzip2 xz poco libonnx
  libprotobuf)
# Versions of clang-format disagree, so this is Debian 12's.
conda_lint_packages=(clang-format=14 clang-tools=14 shellcheck jq python)
# From PyPI, since Debian 12 has no ruff. New versions find new faults, so these are fixed.
python_lint_packages=(ruff==0.17.8 mypy==2.5.0)
python_onnx_packages=(onnxruntime==1.32.0 sherpa-onnx==2.0.4)
cache=${XDG_CACHE_HOME:-${HOME:-$JEBENA_BUILD/..}/.cache}/jebena

die() {
  echo "install_dependencies.sh: $*" >&2
  exit 1
}

# Prints the Debian packages that are neither installed nor provided by an installed one.
missing_debian_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides} \n' |
    grep '^installed ' | tr ',' ' ')
  for package in "${debian_packages[@]}"; do
    [[ $installed == *" $package "* ]] || echo "$package"
  done
}

can_be_root() {
  ((EUID == 0)) && return
  command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

install_with_apt() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing $*" >&2
  # One unreachable source fails the update, yet the others may have all that we need.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "$@" ||
    die "apt-get could not install: $*. To use conda-forge instead, run $0 --conda."
}

install_with_conda() {
  local missing=() package manager action=create
  for package in "${conda_packages[@]}"; do
    compgen -G "$JEBENA_ENV/conda-meta/${package%%=*}-[0-9]*.json" >/dev/null ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  manager=$(type -P micromamba || type -P mamba || type -P conda) ||
    die "Without root and apt, the dependencies come from conda-forge, but none of micromamba," \
      "mamba and conda is on the PATH. Install one, or have these Debian packages or their" \
      "equivalents installed and run make with INSTALL_DEPS=0: ${debian_packages[*]}"
  [[ ! -d $JEBENA_ENV/conda-meta ]] || action=install
  echo "Installing ${missing[*]} in $JEBENA_ENV" >&2
  "$manager" "$action" --yes --prefix "$JEBENA_ENV" --override-channels --channel conda-forge \
    "${conda_packages[@]}" || die "$manager could not set up $JEBENA_ENV."
}

install_packages() {
  local missing
  if ! $use_conda && [[ ! -d $JEBENA_ENV/conda-meta ]] && command -v apt-get >/dev/null; then
    mapfile -t missing < <(missing_debian_packages)
    ((${#missing[@]} > 0)) || return 0
    if can_be_root; then
      install_with_apt "${missing[@]}"
      return
    fi
  fi
  install_with_conda
}

# Makes a Python environment of the given packages in a folder, unless it has just those.
install_python_packages() {
  local folder=$1 record=$1/requested
  shift
  [[ ! -x $folder/bin/python3 || ! -f $record || $(<"$record") != "$*" ]] || return 0
  echo "Installing $* in $folder" >&2
  PATH=$JEBENA_ENV/bin:$PATH python3 -m venv --clear "$folder" || die "Could not make $folder."
  "$folder/bin/python3" -m pip install --quiet "$@" || die "pip could not install $*."
  echo "$*" >"$record"
}

use_conda=false
for_lint=false
for_onnx=false
for argument in "$@"; do
  case $argument in
    --lint)
      debian_packages+=("${debian_lint_packages[@]}")
      conda_packages+=("${conda_lint_packages[@]}")
      for_lint=true
      ;;
    --python) debian_packages+=(python3-numpy python3-venv) conda_packages+=(python numpy) ;;
    --bench) debian_packages+=(python3) conda_packages+=(python) ;;
    --slurm) debian_packages+=("${debian_slurm_packages[@]}") ;;
    --onnx) debian_packages+=(python3-venv) conda_packages+=(python) for_onnx=true ;;
    --browser) debian_packages+=(chromium) ;;
    --conda) use_conda=true ;;
    --help) echo "$usage" && exit ;;
    *) die "Unknown option $argument. See --help." ;;
  esac
done

install_packages
if $for_lint; then install_python_packages "$cache/linters" "${python_lint_packages[@]}"; fi
if $for_onnx; then install_python_packages "$cache/onnx" "${python_onnx_packages[@]}"; fi
