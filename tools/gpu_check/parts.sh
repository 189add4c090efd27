# shellcheck shell=bash disable=SC2154 # run.sh and checks.sh set the variables.
# The parts of run.sh, each with its most telling checks first. A check's limit is in seconds.

part_basics() {
  check "A whole step, the products and the features agree with the CPU" 90 \
    run_tests "$first_tests" gpu
  check "The tools give the CPU's words, also for Parakeet and for streams" 40 decode_as_the_cpu
  check "Zipformer-M training, ragged batches" 60 bench bench-train-step --ragged
  check "Training learns three utterances by heart, float32" 60 learn_by_heart float32
  [[ $precision != bf16 ]] || check "The same in bf16" 60 learn_by_heart bf16
}

part_ops() {
  local program
  for program in "$JEBENA_BUNDLE"/tests/*_test; do
    program=${program##*/}
    check "The tests of tests/${program%_test}" 120 \
      run_tests "$all_tests-KnownFailures.*:*LargeLogits*" "${program%_test}"
  done
  check "The five known failures at their real sizes" 120 \
    run_tests "$failure_tests" gpu loss
}

part_sanitizer() {
  check "No stray access" 240 sanitize --tool=memcheck "$first_tests"
  check "No race on shared memory" 180 sanitize "--tool=racecheck --kernel-name kns=jebena" \
    "WholeStep.*Gradients$on_gpu:Products.*Path$on_gpu:GpuSums.*$on_gpu:GpuKernels.*$on_gpu"
}

part_speed() {
  local avoided other
  check "Zipformer-M training, equal lengths" 60 bench bench-train-step
  check "Zipformer-M training, ragged batches" 60 bench bench-train-step --ragged
  for avoided in grouped bias bias-gradient; do
    JEBENA_CUDA_AVOID=$avoided check "The same with JEBENA_CUDA_AVOID=$avoided" 60 \
      bench bench-train-step --ragged
  done
  for other in tf32 float32; do
    check "The same in $other" 60 bench bench-train-step --ragged "--precision=$other"
  done
  check "The pruned loss" 40 bench bench-pruned-loss --ragged
}

part_corpus() {
  check "Zipformer-S's loss falls on speech as it does in float32" 240 compare_losses
  check "asr-train with Zipformer-M, from audio" 80 time_training
  JEBENA_HOST_FEATURES=1 check "The same with JEBENA_HOST_FEATURES=1" 80 time_training
  check "The loader alone" 40 time_loader
}

part_decoding() {
  local method
  for method in greedy beam; do
    check "Zipformer-M, $method search, without reading" 40 \
      bench bench-decode --ragged "--method=$method"
  done
  check "asr-decode with Zipformer-M, from audio" 90 time_decoding zipformer
  JEBENA_HOST_FEATURES=1 check "The same with JEBENA_HOST_FEATURES=1" 60 time_decoding zipformer
  check "asr-decode with many streams of a causal Zipformer-M" 90 time_decoding causal --streaming
  check "asr-decode with Parakeet's architecture" 180 time_decoding parakeet
}

part_peer() {
  check "Zipformer-M training with CTC" 60 bench bench-train-step --objective=ctc
  check "The same by icefall in PyTorch" 180 peer_zipformer
  check "Parakeet's encoder" 120 bench_parakeet
  check "The same by Transformers in PyTorch" 120 peer_parakeet
}
