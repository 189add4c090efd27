#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/activate.sh"

usage="Checks the given files, or all, with clang-format, clang-tidy, shellcheck, ruff and mypy.
Usage: tools/lint.sh [--format] [FILE...]
  --format  Rewrite the C++ and Python files in the project's format, and check nothing."

cache=${XDG_CACHE_HOME:-${HOME:-$JEBENA_BUILD/..}/.cache}/jebena/lint
linters=${cache%/lint}/linters/bin
database=$JEBENA_BUILD/compile_commands.json

die() {
  echo "lint.sh: $*" >&2
  exit 1
}

# Runs clang-tidy on one entry of the compilation database, unless the same code has passed before
# or, when files were named in $selection, it includes none of them.
tidy_unit() {
  local directory=$1 unit=$2 command=$3 sources key report
  set -o pipefail
  cd -- "$directory" || return 1
  # The files that the preprocessor reads stand for the unit. Unlike its output, they keep the
  # macro definitions and NOLINT comments, which are checked too.
  sources=$(eval "${command%% -o *} -M $(printf %q "$unit")" |
    sed -e '1s/^[^:]*://' -e 's/\\$//' | xargs realpath --) || return 1
  [[ -z $selection ]] || grep -qxF -e "$selection" <<<"$sources" || return 0

  # Paths are left out of the key, so that clones share their passes.
  key=$({
    echo "$settings ${command%% -o *}"
    xargs -d '\n' cat -- <<<"$sources"
  } | sed -e "s|$JEBENA_BUILD||g" -e "s|$JEBENA_ROOT||g" -e 's/ -Werror//' | sha1sum) || return 1
  key=${key%% *}
  [[ ! -e $cache/$key ]] || return 0

  echo "clang-tidy ${unit#"$JEBENA_ROOT"/}"
  # GCC judges the compiler warnings; Clang's differ, and it lacks some of GCC's options.
  if report=$(clang-tidy --quiet --config-file="$JEBENA_ROOT/.clang-tidy" -p "$JEBENA_BUILD" \
    --extra-arg=-w --extra-arg=-Wno-error "$unit" 2>&1); then
    touch "$cache/$key"
  else
    grep -v ' generated\.$' <<<"$report" >&2
    return 1
  fi
}

tidy() {
  [[ -f $database ]] || die "$database is missing. Run 'make lint', which writes it."
  mkdir -p "$cache"
  settings=$({ clang-tidy --version | grep version && cat .clang-tidy; } | sha1sum)
  export -f tidy_unit
  export JEBENA_ROOT cache selection settings
  jq --join-output '.[] | select(.file | endswith(".cu") | not)
    | (.directory, .file, .command) + "\u0000"' "$database" |
    xargs -0 -r -n 3 -P "${JOBS:-$(egs/utils/num_cpus.sh)}" bash -c 'tidy_unit "$@"' tidy_unit
}

format=false
files=()
for argument in "$@"; do
  case $argument in
    --format) format=true ;;
    --help) echo "$usage" && exit ;;
    -*) die "Unknown option $argument. See --help." ;;
    *)
      [[ -f $argument ]] || die "$argument is not a file."
      files+=("$(realpath -- "$argument")")
      ;;
  esac
done
selection=$(printf '%s\n' "${files[@]}")

cd "$JEBENA_ROOT"
if ((${#files[@]} == 0)); then
  mapfile -t files < <(find .ci bin egs src tests tools \
    \( -path tools/env -o -path 'egs/*/work' \) -prune -o -type f -print | sort)
fi
cpp_files=()
scripts=()
python_files=()
for file in "${files[@]}"; do
  case $file in
    *.c | *.cc | *.h | *.cu | *.cuh) cpp_files+=("$file") ;;
    *.sh | *.ci/run) scripts+=("$file") ;;
    *.py) python_files+=("$file") ;;
  esac
done
if ((${#python_files[@]} > 0)); then
  PATH=$linters:$PATH
  command -v ruff >/dev/null || die "ruff is missing. Run tools/install_dependencies.sh --lint."
  ruff_options=(--quiet --no-cache --config tools/bench/ruff.toml)
fi

if $format; then
  ((${#cpp_files[@]} == 0)) || clang-format -i "${cpp_files[@]}"
  ((${#python_files[@]} == 0)) || ruff format "${ruff_options[@]}" "${python_files[@]}"
  exit
fi

failed=()
if ((${#scripts[@]} > 0)); then
  shellcheck --external-sources "${scripts[@]}" || failed+=(shellcheck)
fi
if ((${#python_files[@]} > 0)); then
  ruff format --check "${ruff_options[@]}" "${python_files[@]}" ||
    failed+=("ruff format (run 'make format')")
  ruff check "${ruff_options[@]}" "${python_files[@]}" || failed+=(ruff)
  mypy --config-file tools/bench/mypy.ini "${python_files[@]}" || failed+=(mypy)
fi
if ((${#cpp_files[@]} > 0)); then
  clang-format --dry-run --Werror "${cpp_files[@]}" || failed+=("clang-format (run 'make format')")
  tidy || failed+=(clang-tidy)
fi
((${#failed[@]} == 0)) || die "Failed: ${failed[*]}"
echo "Lint passed."
