# The front door, over CMake and Ninja. docs/building.md describes the targets and variables.
BUILD ?= build
PREFIX ?= /usr/local
CUDA ?= 1
MPI ?= 1
INSTALL_DEPS ?= 1
JOBS ?= $(shell egs/utils/num_cpus.sh)
PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jebena/peers

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.NOTPARALLEL:
.PHONY: all test test-large demo bench bench-programs bench-peers gpu-check gpu-rehearsal \
        install package lint format clean configure dependencies test-dependencies \
        lint-dependencies

on_off = $(if $(filter 0,$(1)),OFF,ON)
cmake_options := -DJEBENA_CUDA=$(call on_off,$(CUDA)) -DJEBENA_MPI=$(call on_off,$(MPI)) \
                 $(if $(WERROR),-DJEBENA_WERROR=$(call on_off,$(WERROR))) $(CMAKE_FLAGS)
install := $(if $(filter 0,$(INSTALL_DEPS)),true,tools/install_dependencies.sh)
# The environment may not exist until this run has made it, so each command looks for it anew.
in_env := . tools/activate.sh &&
build := $(in_env) cmake --build "$(BUILD)" --parallel $(JOBS) --target

# Tells the recipes and tools/lint.sh where the build is.
export JEBENA_BUILD := $(shell realpath -m -- "$(BUILD)")
export JOBS

all: configure
	@$(build) all

test: test-dependencies configure
	@$(build) all tests benchmarks
	@$(in_env) ctest --test-dir "$(BUILD)" --output-on-failure --no-tests=error --parallel $(JOBS)

test-large: configure
	@$(build) all tests
	@$(in_env) for test in loss search serve tools; do JEBENA_LARGE_TESTS=1 "$(BUILD)/tests/$${test}_test" \
	  --gtest_filter='*LargeLogits*:TrainingSurvives.Large*:*Flat*:Page.*'; done

demo: all
	@egs/digits/run.sh

bench: bench-programs
	@$(install) --bench
	@$(if $(NATIVE),$(in_env) cmake --build "$(patsubst ~/%,$(HOME)/%,$(NATIVE))" \
	  --parallel $(JOBS) --target all benchmarks)
	@$(in_env) python3 -B tools/bench/run.py --build="$(BUILD)" --peers="$(PEERS)" \
	  $(if $(ICEFALL),--icefall="$(ICEFALL)") $(if $(DATA),--data="$(DATA)") \
	  $(if $(NATIVE),--native="$(NATIVE)") $(if $(RUNS),--runs="$(RUNS)") \
	  $(if $(PARAKEET_CLI),--parakeet-cli="$(PARAKEET_CLI)") \
	  $(if $(PARAKEET_CLI_MODEL),--parakeet-cli-model="$(PARAKEET_CLI_MODEL)") \
	  $(if $(filter-out 0,$(QUICK)),--quick) $(CASES)

bench-programs: configure
	@$(build) all benchmarks

bench-peers: dependencies
	@tools/bench/install_peers.sh "$(patsubst ~/%,$(HOME)/%,$(PEERS))"

# Packs the checks for a GPU host, and runs them if this machine is one.
gpu-check: configure
	@$(build) all tests benchmarks
	@tools/gpu_check/pack.sh
	@if nvidia-smi -L >/dev/null 2>&1; then "$(BUILD)/gpu-check/run.sh" "$(BUILD)/gpu-check.txt"; \
	else echo "This machine has no GPU, so nothing was checked."; fi

gpu-rehearsal: gpu-check
	@tools/gpu_check/rehearse.sh

# The shell would leave the ~ of PREFIX=~/opt as it is.
install: all
	@$(in_env) cmake --install "$(BUILD)" --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))" >/dev/null
	@echo "Installed the tools in $(PREFIX)/bin, and the recipes in $(PREFIX)/share/jebena/egs."

package: all
	@tools/package.sh

lint: lint-dependencies configure
	@tools/lint.sh $(FILES)

format: lint-dependencies
	@tools/lint.sh --format $(FILES)

# Refuses to remove a folder that is not a build, such as BUILD=. by mistake.
clean:
	@if [[ -f "$(BUILD)/CMakeCache.txt" && ! -e "$(BUILD)/CMakeLists.txt" ]]; then \
	  rm -rf -- "$(BUILD)"; \
	elif [[ -e "$(BUILD)" ]]; then \
	  echo "$(BUILD) is not a build folder, so it was left alone." >&2; exit 1; \
	fi

configure: dependencies
	@$(in_env) cmake -S . -B "$(BUILD)" -G Ninja --log-level=WARNING $(cmake_options)

dependencies:
	@$(install)

test-dependencies:
	@$(install) --python

lint-dependencies:
	@$(install) --lint
