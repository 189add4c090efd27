#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/run_tool.h"
#include "base/strings.h"
#include "optim/scaled_adam.h"
#include "workload.h"
#include "yardstick.h"

constexpr char kUsage[] =
    R"(Times whole training steps on random data: forward, losses, backward and ScaledAdam, with the
regularisers on. The defaults are Zipformer-S on 8 utterances of 10 s.
Usage: bench-train-step [options]
 e.g.: bench-train-step --size=tiny --vocab-size=99)";

namespace jebena {
namespace {

// Half a million tokens, which at V = 500 see most pairs.
TokenBigram RandomBigram(Index vocab_size) {
  std::vector<std::vector<Index>> text(10000);
  for (Index i = 0; i < 50 * Size(text); ++i)
    text[i / 50].push_back(1 + RandomKey(2).Below(vocab_size - 1, i));
  return TokenBigram::Estimate(text, vocab_size);
}

void RunBenchmark(CommandLine &command_line) {
  Workload work;
  work.Parse(command_line);
  Device &device = work.device.Open();
  TrainOptions options;
  options.batch_count_start = 10000;  // Past the warm-up, in which parts of the model are omitted.
  options.objective.objective = work.objective;
  options.objective.ctc_warmup_steps = 0;
  const Network network(device, work.Config(), FreshParameters(1));
  ScaledAdam optimizer(network.TrainedParameters(), options.optimizer);
  std::optional<Denominator> denominator;
  if (options.objective.HasMmi()) denominator.emplace(device, RandomBigram(work.vocab_size));
  const Batch batch = work.RandomBatch();

  // The CPU's yardstick is measured on both sides of the steps, and the better figure counts.
  const double rate_before = device.IsGpu() ? 0 : MeasureLargeGemmRate();
  const Timing timing = Time(device, work.num_steps, [&](int run) {
    ComputeGradients(network, batch, options, run + 1, denominator ? &*denominator : nullptr);
    optimizer.Update(1e-3);
  });
  PrintTiming(timing, work, network);

  // Only the model's matrix products and dense convolutions count; Whiten's products do not.
  double gigaflops = 0;
  for (const OpCost &cost : timing.costs)
    if (cost.name != "Whiten") gigaflops += 1e-9 * cost.flops / work.num_steps;
  const double rate = gigaflops / timing.seconds;
  std::cout << fmt::format("model:       {:.1f} GFLOP a step, {:.1f} GFLOP/s\n", gigaflops, rate);
  if (device.IsGpu()) return;
  const double gemm_rate = std::max(rate_before, MeasureLargeGemmRate());
  std::cout << fmt::format("oneDNN:      {:.1f} GFLOP/s on a large GEMM\n", gemm_rate)
            << fmt::format("share:       {:.1f}%\n", 100 * rate / gemm_rate);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::RunBenchmark);
}
