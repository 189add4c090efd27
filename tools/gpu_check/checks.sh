# shellcheck shell=bash disable=SC2034,SC2154 # Variables are shared with run.sh and parts.sh.
# What the checks do. Each runs in a shell of its own, in a scratch folder that they share, and may
# print a line "throughput: ..." or "result: ..." for the summary.

digits=$JEBENA_BUNDLE/tests/data/digits
tiny_parakeet=$JEBENA_BUNDLE/tests/data/parakeet/model-v2.safetensors
on_card=(--device=cuda "--precision=${precision:-float32}")

if $emulated; then
  on_gpu=OnEmulatedGpu
  size=tiny num_utterances=2 num_frames=24 num_tokens=2 num_steps=1 vocab_size=16
  small_network=("--embed-channels=2,2,2" --downsampling-factor=2 --encoder-dim=8 --num-heads=1
    --encoder-unmasked-dim=8 --feedforward-dim=8 --num-encoder-layers=1 --cnn-module-kernel=3
    --decoder-dim=8 --joiner-dim=8 --speeds=1)
  medium_network=("${small_network[@]}")
  parakeet_layers=1 parakeet_dim=32 parakeet_channels=4 parakeet_changes='' parakeet_vocab=16
  by_heart=("--init=$digits/model-v1.safetensors" --num-epochs=1 --base-lr=0.0001)
  batch_seconds=1 timed_steps=2 loss_steps=60 loss_batch_seconds=1 least_fall=0
  trained_seconds=1 decoded_seconds=4
  first_tests="WholeStep.*Gradients$on_gpu:DeferredFeatures.*$on_gpu"
  all_tests="*$on_gpu" failure_tests="KnownFailures.F4*$on_gpu"
else
  on_gpu=OnRealGpu
  size=medium num_utterances=100 num_frames=1000 num_tokens=45 num_steps=5 vocab_size=500
  small_network=(--size=small)
  medium_network=(--size=medium)
  parakeet_layers=24 parakeet_dim=1024 parakeet_channels=256 parakeet_vocab=8193
  parakeet_changes='--decoder-dim=640 --joiner-dim=640'
  by_heart=(--num-epochs=400 --loss-warmup-steps=50 --lr-epochs=1000 --log-steps=100)
  batch_seconds=1000 timed_steps=40 loss_steps=400 loss_batch_seconds=200 least_fall=0.2
  trained_seconds=80000 decoded_seconds=50000
  first_tests="WholeStep.*$on_gpu:Products.*$on_gpu:DeferredFeatures.*$on_gpu"
  first_tests+=":GpuSums.*$on_gpu:GpuKernels.*$on_gpu"
  all_tests="*$on_gpu" failure_tests="KnownFailures.*$on_gpu:*LargeLogits*$on_gpu"
fi

skip() {
  echo "result: $*"
  exit 77
}

# Our libstdc++ may be too old for the host's programs.
on_host() { LD_LIBRARY_PATH=$host_libraries "$@"; }
host_python() { on_host python3 "$@"; }

describe_card() {
  ldd "$JEBENA_BUNDLE/lib/libjebena_cuda.so" | grep -E 'cublas|not found' || true
  on_host nvidia-smi --query-gpu=name,compute_cap,memory.total,driver_version --format=csv || true
  echo "$(nproc) processors"
  asr-transcribe --device=cuda "$digits/model-v1.safetensors" "$digits/c.wav"
}

has_bf16() {
  asr-transcribe --device=cuda --precision=bf16 "$digits/model-v1.safetensors" "$digits/c.wav" \
    2>bf16.log || { cat bf16.log && return 1; }
  ! grep float32 bf16.log || skip "the card is older than sm_80"
}

# run_tests FILTER FOLDER... fails on a failure, and if nothing passed. $wrapper runs each program.
# A fault spoils every later test of its program, so the first failure is run again, alone and with
# synchronous launches.
run_tests() {
  local filter=$1 folder program first failed=0 passed=0
  shift
  unset JEBENA_CUDA_BACK_END
  for folder; do
    program=$JEBENA_BUNDLE/tests/${folder}_test
    # A rehearsal takes one of all the tests, since `make test` has run them.
    if $emulated && [[ $filter == "$all_tests"-* ]]; then
      filter=$("$program" --gtest_list_tests "--gtest_filter=$filter" |
        awk '/^[^ ]+\.$/ { suite = $1 } /^  / && !name { name = suite $1 } END { print name }')
    fi
    # shellcheck disable=SC2086 # The wrapper is a command with its options.
    ${wrapper:-} "$program" "--gtest_filter=$filter" 2>&1 | tee tests.log || failed=1
    passed=$((passed + $(grep -c '^\[ *OK \]' tests.log || true)))
    first=$(awk '$2 == "FAILED" { print $4; exit }' tests.log)
    [[ -z $first ]] || JEBENA_CUDA_DEBUG=1 "$program" "--gtest_filter=$first" || true
  done
  echo "result: $passed passed"
  ((failed == 0 && passed > 0))
}

sanitize() {
  type compute-sanitizer || skip "the host has no compute-sanitizer"
  # Asking whether an event has been reached is an error that we expect.
  JEBENA_CUDA_DEBUG=1 wrapper="compute-sanitizer $1 --error-exitcode=1 --report-api-errors=no" \
    run_tests "$2" gpu && return
  ! grep -q 'Device not supported' tests.log || skip "compute-sanitizer refuses this host's device"
  return 1
}

same_words() {
  asr-transcribe --device=cpu "$@" | sort >expected
  asr-transcribe --device=cuda "$@" | sort | diff expected -
}

decode_as_the_cpu() {
  same_words --method=beam "$digits/model-v1.safetensors" "$digits"/{b,c}.wav
  same_words "$tiny_parakeet" "$digits/c.wav"
  same_words --streaming "$digits/causal-v1.safetensors" "$digits"/{b,c}.wav
}

# data_dir FROM TO SECONDS: the bundle's utterances in turn, as often as fills that time.
data_dir() {
  [[ ! -d $2 ]] || return 0
  mkdir "$2"
  awk -v folder="$1" '{ print $1, folder "/" $2 }' "$1/files" >"$2/once.scp"
  wav-to-duration "scp:$2/once.scp" "ark,t:$2/once.seconds"
  awk -v to="$2" -v wanted="$3" 'FNR == 1 { ++file }
    { id = $1; sub(/^[^ ]+ */, ""); value[file, id] = $0; if (file == 1) ids[n++] = id }
    END {
      for (i = 0; total < wanted; ++i) {
        id = ids[i % n]; name = sprintf("%08d-%s", i, id); total += value[2, id]
        print name, value[1, id] > (to "/wav.scp"); print name, value[3, id] > (to "/text")
      }
      print total > (to "/seconds")
    }' "$2"/once.{scp,seconds} "$1/text"
}

learn_by_heart() {
  data_dir "$digits" by-heart 6
  asr-train --device=cuda "--precision=$1" "${by_heart[@]}" --speeds=1 --decoder-dropout=0 \
    by-heart by-heart "$digits" "by-heart-$1"
  asr-decode --device=cuda "--precision=$1" --method=beam "by-heart-$1/final.safetensors" by-heart - |
    diff by-heart/text -
}

bench() {
  "$1" "${on_card[@]}" "--size=$size" "--num-utterances=$num_utterances" "--num-frames=$num_frames" \
    "--num-tokens=$num_tokens" "--vocab-size=$vocab_size" "--num-steps=$num_steps" "${@:2}"
}

# The corpus that was packed, or else three strings of digits.
speech=$JEBENA_BUNDLE/corpus
[[ -d $speech ]] || speech=$digits

prepare_training() {
  local tokens
  data_dir "$speech" train "$trained_seconds"
  data_dir "$speech" dev 1
  for tokens in 500 100 20; do
    [[ -f lang/tokens.txt ]] || bpe-train "--vocab-size=$tokens" "$speech/text" lang || true
  done
}

train() {
  prepare_training
  asr-train --num-epochs=1000 --keep-epochs=0 --dev-steps=100000 "$@" train dev lang \
    "$(mktemp -d exp.XXX)"
}

# The mean simple loss of the first and the last quarter. Unlike the total, it has no warm-up.
loss_ends() {
  train --device=cuda "--precision=$1" "${small_network[@]}" "--max-steps=$loss_steps" \
    "--batch-seconds=$loss_batch_seconds" >&2
  sed -En 's/.*"simple_loss": *([^,}]*).*/\1/p' exp.*/metrics.jsonl |
    awk '{ loss[NR] = $1 } END {
      for (n = 0; n < NR / 4; ++n) { first += loss[n + 1]; last += loss[NR - n] }
      printf "%.4f %.4f\n", first / n, last / n }'
  rm -r exp.*
}

compare_losses() {
  [[ $precision == bf16 ]] || skip "the card has no bf16"
  loss_ends float32 >losses
  loss_ends bf16 >>losses
  awk -v fall="$least_fall" '{ first[NR] = $1; last[NR] = $2 } END {
    printf "result: %s to %s in float32, %s to %s in bf16\n", first[1], last[1], first[2], last[2]
    gain = first[1] - last[1]
    exit !(gain > fall * first[1] && (last[2] - last[1]) ^ 2 < (0.15 * gain) ^ 2) }' losses
}

# The second half of the steps is timed, when the card's memory has been mapped.
time_training() {
  train "${on_card[@]}" "${medium_network[@]}" "--max-steps=$timed_steps" \
    "--log-steps=$((timed_steps / 2))" "--batch-seconds=$batch_seconds" 2>&1 | tee train.log
  rm -r exp.*
  grep -o '[0-9]* audio-seconds per second' train.log | sed 's/^/throughput: /'
}

time_loader() {
  prepare_training
  bench-loader "--batch-seconds=$batch_seconds" train lang
  bench-loader "--batch-seconds=$batch_seconds" --for-gpu train lang | tee loader.log
  sed -n 's/^clock: \(.*\)/result: \1 ms for 1,000 s/p' loader.log
}

# An untrained model that emits tokens at the rate of speech.
random_model() {
  local sample=("--speech=$digits/a.wav" "--vocab-size=$vocab_size")
  [[ ! -f $1.safetensors ]] || return 0
  case $1 in
    zipformer) bench-random-model "${sample[@]}" "--size=$size" "$1.safetensors" ;;
    causal) bench-random-model "${sample[@]}" "--size=$size" --changes=--causal=true "$1.safetensors" ;;
    parakeet)
      bench-random-model "${sample[@]}" "--like=$tiny_parakeet" "--vocab-size=$parakeet_vocab" \
        "--changes=--conformer-layers=$parakeet_layers --conformer-dim=$parakeet_dim
          --conformer-feedforward-dim=$((4 * parakeet_dim)) --conformer-heads=8 $parakeet_changes
          --conformer-embed-channels=$parakeet_channels,$parakeet_channels" "$1.safetensors"
      ;;
  esac
}

# time_decoding MODEL OPTION... leaves out the start, which is timed on a second run of one utterance.
time_decoding() {
  local model=$1 folder times=()
  shift
  random_model "$model"
  data_dir "$speech" one 0.01
  data_dir "$speech" many "$decoded_seconds"
  for folder in one one many; do
    times+=("$(date +%s.%N)")
    asr-decode "${on_card[@]}" --method=greedy "--batch-seconds=$batch_seconds" "$@" \
      "$model.safetensors" "$folder" - >"$folder.hyp"
  done
  times+=("$(date +%s.%N)")
  diff <(cut -d ' ' -f 1 many/text) <(cut -d ' ' -f 1 many.hyp | sort)
  echo "${times[*]:1} $(cat many/seconds one/seconds)" | awk -v RS= '{
    printf "%.1f s to start, %.1f s for %.0f s of audio\n", $2 - $1, $3 - $2, $4
    printf "throughput: %.0f audio-seconds per second\n", ($4 - $5) / ($3 - 2 * $2 + $1) }'
}

bench_parakeet() {
  random_model parakeet
  bench bench-decode --encoder-only --model=parakeet.safetensors
}

peer() {
  local device=cuda
  ! $emulated || device=cpu
  host_python -B "$JEBENA_BUNDLE/peers/gpu_peer.py" "$device" "$precision" "$num_utterances" \
    "$num_frames" "$num_steps" "$@"
}

peer_zipformer() {
  [[ -d $JEBENA_BUNDLE/icefall ]] || skip "the bundle was packed without ICEFALL"
  host_python -c 'import torch, safetensors' || skip "the host's python3 has no PyTorch"
  bench-random-model "--size=$size" "--vocab-size=$vocab_size" --objective=pruned-transducer,ctc \
    peer.safetensors
  ICEFALL=$JEBENA_BUNDLE/icefall peer zipformer peer.safetensors "$num_tokens"
}

peer_parakeet() {
  host_python -c 'from transformers import ParakeetEncoder' ||
    skip "the host's python3 has no Transformers with Parakeet"
  peer parakeet "$parakeet_layers" "$parakeet_dim" "$parakeet_channels"
}
