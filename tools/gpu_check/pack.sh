#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=tools/activate.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../activate.sh"

usage="Packs a finished build into BUILD/gpu-check.tar.xz, for a host that has a driver and cuBLAS.
Usage: [CORPUS=DIR] [ICEFALL=DIR] tools/gpu_check/pack.sh
  CORPUS   A data directory whose wav.scp names files. Its first 30 MB are packed, to train on.
  ICEFALL  A checkout of icefall, whose Zipformer is packed to run beside ours."
[[ ${1:-} != --help ]] || { echo "$usage" && exit; }
(($# == 0)) || { echo "$usage" >&2 && exit 1; }

max_bytes=50000000 max_corpus_bytes=30000000
bundle=$JEBENA_BUILD/gpu-check
archive=$bundle.tar.xz

die() {
  echo "pack.sh: $*" >&2
  exit 1
}

# Leaves the audio, its `text`, and `files`, which names each utterance's file.
pack_corpus() {
  local id path name bytes=0 count=0
  [[ -f $CORPUS/wav.scp && -f $CORPUS/text && ! -f $CORPUS/segments ]] ||
    die "CORPUS must be a data directory with wav.scp and text, and no segments: $CORPUS"
  mkdir -- "$bundle/corpus"
  while read -r id path; do
    [[ -f $path ]] || die "$CORPUS/wav.scp gives no plain file for $id: $path"
    bytes=$((bytes + $(stat -L -c %s -- "$path")))
    ((bytes <= max_corpus_bytes)) || break
    name=$((++count)).audio
    cp -- "$path" "$bundle/corpus/$name"
    echo "$id $name"
  done < <("$JEBENA_BUILD/bin/cat-text" "$CORPUS/wav.scp") >"$bundle/corpus/files"
  ((count > 0)) || die "The first file of $CORPUS has more than $max_corpus_bytes bytes."
  "$JEBENA_BUILD/bin/cat-text" "$CORPUS/text" |
    awk 'NR == FNR { packed[$1]; next } $1 in packed { $1 = $1; print }' "$bundle/corpus/files" - \
      >"$bundle/corpus/text"
}

# ICU's locales, converters and dictionaries are a third of the rest, and no check uses them.
shrink_icu_data() {
  local symbol PATH=$PATH:/usr/sbin # Where Debian has icupkg.
  symbol=$(nm -D --defined-only "$1" | awk '$3 ~ /^icudt.*_dat$/ { print $3 }')
  objcopy -O binary --only-section=.rodata "$1" "${symbol%_dat}l.dat"
  icupkg --list "${symbol%_dat}l.dat" | grep -E '\.(res|cnv|dict)$' >unused.txt
  icupkg --remove unused.txt --ignore-deps "${symbol%_dat}l.dat"
  printf '.section .rodata\n.balign 16\n.globl %s\n%s: .incbin "%sl.dat"\n' "$symbol" "$symbol" \
    "${symbol%_dat}" | "${CXX:-c++}" -shared -nostdlib -Wl,-z,noexecstack -x assembler -o "$1" -
  rm unused.txt "${symbol%_dat}l.dat"
}

[[ -f $JEBENA_BUILD/lib/libjebena_cuda.so ]] ||
  die "$JEBENA_BUILD has no CUDA back end. Build with nvcc on the PATH, and without CUDA=0."
rm -rf -- "$bundle" "$archive"
mkdir -p -- "$bundle"/{bin,lib,tests,peers}
[[ -z ${CORPUS:-} ]] || pack_corpus
if [[ -n ${ICEFALL:-} ]]; then
  recipe=egs/librispeech/ASR/zipformer
  mkdir -p -- "$bundle/icefall/$recipe"
  cp -- "$ICEFALL/LICENSE" "$bundle/icefall/"
  cp -- "$ICEFALL/$recipe"/{zipformer,scaling,subsampling,encoder_interface,decoder,joiner,optim}.py \
    "$bundle/icefall/$recipe/"
fi
cd -- "$bundle"

cp -- "$JEBENA_BUILD"/bin/{asr-{train,decode,transcribe},bpe-train,wav-to-duration} \
  "$JEBENA_BUILD"/bench/bench-{train-step,pruned-loss,decode,loader,random-model} bin/
cp -- "$JEBENA_BUILD"/lib/lib{jebena,jebena_cuda,jebena_emulated,emulator}.so lib/
# The published models' tests would bring the libraries for downloading; decoding covers Parakeet.
for program in "$JEBENA_BUILD"/tests/*_test; do
  if [[ $program != */published_test ]] && grep -q OnRealGpu <("$program" --gtest_list_tests); then
    cp -- "$program" tests/
  fi
done
strip bin/* lib/* tests/*

# oneDNN is bench-train-step's yardstick on a CPU, and would be a third of the archive.
dnnl=$(ldd bin/bench-train-step | awk '/libdnnl/ { print $1 }')
nm -D --undefined-only bin/bench-train-step |
  awk '$2 ~ /^dnnl_/ { print "extern \"C\" void " $2 "() { __builtin_trap(); }" }' |
  "${CXX:-c++}" -shared -fPIC -x c++ -o "lib/$dnnl" -

# The C library must be the host's own, as must the driver and the CUDA libraries.
LD_LIBRARY_PATH=$bundle/lib ldd tests/* bin/* | awk '$2 == "=>" && $3 ~ /^\// { print $1, $3 }' | sort -u -k1,1 |
  while read -r name path; do
    case $name in
      libc.so* | libm.so* | libmvec.so* | libdl.so* | libpthread.so* | librt.so* | libcu[bd]*) ;;
      *) [[ -e lib/$name ]] || cp -L -- "$path" "lib/$name" ;;
    esac
  done
shrink_icu_data lib/libicudata.so.*

tar -C "$JEBENA_ROOT/tests" --exclude='*.pt' --exclude='*.nemo' --exclude='parakeet/*/*' \
  --exclude='*.expected' -c data | tar -C tests -x
awk '{ print $1, $1 ".wav" }' tests/data/digits/text >tests/data/digits/files
cp -- "$JEBENA_ROOT"/tools/gpu_check/{run,parts,checks}.sh .
cp -- "$JEBENA_ROOT"/tools/bench/peers/{gpu_peer,icefall_modules,network,swoosh}.py peers/
git -C "$JEBENA_ROOT" describe --always --dirty --abbrev=12 >commit 2>/dev/null || echo unknown >commit

# The dictionary is large enough to find what the test programs have in common.
XZ_OPT="--x86 --lzma2=preset=4,dict=64MiB" tar -C "$JEBENA_BUILD" --sort=name -cJf "$archive" gpu-check
bytes=$(stat -c %s -- "$archive")
((bytes < max_bytes)) || die "$archive has $bytes bytes, but should stay under $max_bytes."
echo "Wrote $archive ($((bytes / 1000000)) MB)."
echo "On a GPU host: tar -xf gpu-check.tar.xz && gpu-check/run.sh REPORT [PART...]"
