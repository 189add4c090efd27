#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/activate.sh"

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "Usage: tools/check_kernels.sh [FILE]"
  echo "Checks the machine code of the CUDA back end, or of another library or cubin, with cuobjdump."
  echo "In bf16, the kernels that move most of a step's bytes must do so 16 at a time, round in"
  echo "hardware, and use no local memory, as a spill does. It needs no GPU."
  exit
fi

file=${1:-${JEBENA_BUILD:-$JEBENA_ROOT/build}/lib/libjebena_cuda.so}
if [[ ! -f $file ]]; then
  echo "$file does not exist. 'make' builds the back end where nvcc is found." >&2
  exit 1
fi
for tool in cuobjdump nvdisasm; do
  if ! command -v "$tool" > /dev/null; then
    echo "$tool is not on the PATH. It is part of CUDA, and conda-forge has cuda-$tool." >&2
    exit 1
  fi
done

# A kernel's name, and what its code must have: wide (l)oads and (s)tores, hardware (r)ounding, one
# instruction for a (g)ate's reciprocal or Swoosh's l(o)garithm, and (t)iles of multiply-adds.
wanted='
Activate<SwooshFunction,false   lsro
Activate<SwooshFunction,true    lsrg
Activate<SwishFunction          lsrg
ApplyGate<SigmoidFunction       lsrg
ApplyGateBackward<Sigmoid       lsrg
GateValues,                     lsrg
GateValuesBackward              lsrg
GateAttended                    lsr
AddKeptBranch                   lsr
AddTerm<Bfloat16                lsr
Blend,                          lsr
SumColumns<BlendBackward        lsr
MultiplyByMask                  lsr
NormaliseRows                   lsr
ApplyLayerNorm                  lsr
SumColumns<MatrixTerms          l
SumColumns<MomentTerms          l
SumColumns<SquaresOfPair        l
ApplyPush                       lsr
SubtractOneRow                  lsr
AddPushToBlock                  lsr
ConvolveDepthwise               lsrt
DepthwiseFilterGradient         lt
ConvolvePlane                   lsr
GatherPatches                   ls
CopyHeads                       ls
ScoresToWeights                 lsr
RoundManySpans                  lsr'

cuobjdump --dump-sass "$file" | grep -E 'code for sm_|Function :|LDG?\.E|STG| LDL| STL|F2F|MUFU|FFMA|LDS' |
  c++filt | awk -v wanted="$wanted" '
  function fail(message) { print "FAILED on " arch ": " name " " message; failed = 1 }
  function finish(    i, needs) {
    if (name == "") return
    # Cards before sm_80 never get bf16.
    for (i = 1; i < num_words && arch != "sm_75" && name ~ /,Bfloat16,[0-9]+>$/; i += 2) {
      if (index(name, "RunTasks<" words[i]) != 1) continue
      seen[words[i]] = 1
      needs = words[i + 1]
      ++num_kernels
      printf "%s %6d %6d %6d %6d  %s\n", arch, loads, stores, rounds, fmas, name
      if (local > 0) fail("uses local memory")
      if (needs ~ /l/ && loads == 0) fail("has no load of 16 bytes")
      if (needs ~ /s/ && stores == 0) fail("has no store of 16 bytes")
      if (needs ~ /r/ && rounds == 0) fail("does not round to bf16 in hardware")
      if (needs ~ /o/ && logs < 8) fail("has no hardware logarithm for each of 8 elements")
      if (needs ~ /g/ && reciprocals < 8) fail("has no hardware reciprocal for each of 8 elements")
      if (needs ~ /t/ && (fmas < 256 || fmas < 2 * shared)) fail("has few multiply-adds for its loads")
    }
    name = ""
  }
  BEGIN {
    num_words = split(wanted, words, /[ \n]+/) - 1
    for (i = 1; i <= num_words; ++i) words[i] = words[i + 1]
    print "card   loads stores rounds   FMAs  (of 16 bytes, and of pairs to bf16)"
  }
  /code for sm_/ { finish(); arch = $3; next }
  /Function :/ {
    finish()
    name = $0
    gsub(/.*Function : (void )?|jebena::|kernels::| /, "", name)
    sub(/>\([^<>]*(<.*>)?,long\)$/, ">", name)
    loads = stores = rounds = logs = reciprocals = fmas = shared = local = 0
    next
  }
  /LDG?\.E\.128/ { ++loads }
  /STG\.E\.128/ { ++stores }
  /F2FP\.BF16/ { ++rounds }
  /MUFU\.LG2/ { ++logs }
  /MUFU\.RCP / { ++reciprocals }
  /FFMA/ { ++fmas }
  /LDS/ { ++shared }
  / (LDL|STL)/ { ++local }
  END {
    finish()
    for (i = 1; i < num_words; i += 2)
      if (!(words[i] in seen)) { print "FAILED: no kernel is named " words[i]; failed = 1 }
    print num_kernels " kernels, " (failed ? "with the failures above" : "all as wanted")
    exit failed
  }'
