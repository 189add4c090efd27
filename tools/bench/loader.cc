#include <fmt/format.h>

#include <chrono>
#include <ctime>
#include <iostream>

#include "base/option_range.h"
#include "base/parallel.h"
#include "base/run_tool.h"
#include "train/feed/parallel_load.h"
#include "train/given_options.h"
#include "workload.h"

constexpr char kUsage[] =
    R"(Times the loading of training batches, with the speed changes and augmentation of asr-train's
defaults. Prints the milliseconds for each 1,000 s of audio: by the clock, and of the processors.
Usage: bench-loader [options] <data-dir> <lang-dir>
 e.g.: bench-loader --num-threads=4 data/train data/lang)";

namespace jebena {
namespace {

void RunBenchmark(CommandLine &command_line) {
  int num_threads = 0, num_batches = 3, batch_seconds = 1000;
  command_line.Register("num-threads", &num_threads, "0 is one for each usable processor");
  command_line.Register("num-batches", &num_batches, "Batches to time, after one that warms up");
  command_line.Register("batch-seconds", &batch_seconds, "The audio in a batch");
  DeviceTraits device;
  command_line.Register("for-gpu", &device.is_gpu, "Leave out what a GPU would compute");
  const auto [data, lang] = command_line.Parse<2>();
  CheckOptionRange("num-batches", num_batches, 1, 1e6);
  SetNumThreads(num_threads);

  const TrainOptions options =
      GivenOptions(fmt::format("--batch-seconds={}\n--augment-from-step=0\n", batch_seconds))
          .Values();
  Workload tiny;
  tiny.size = "tiny";
  const Network network(CpuDevice(), tiny.Config(), FreshParameters(1));
  const Supervision supervision(Tokenizer::FromLangDir(lang), "", "");
  FeatureSource source(DataDir::Read(data, Transcripts::kRequired));
  const Durations durations(source);
  const Corpus corpus(ModelInput(std::move(source), options.input), durations, *network.encoder,
                      supervision, options, Corpus::Use::kTraining);
  const BatchPlan plan = corpus.PlanEpoch(0);
  const auto load = [&](Index step) {
    return LoadInParallel(corpus, plan[step % Size(plan)], step, device).seconds;
  };

  load(0);
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t processor_start = std::clock();
  double audio = 0;
  for (Index step = 1; step <= num_batches; ++step) audio += load(step);
  const double processor = static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> clock = std::chrono::steady_clock::now() - start;
  std::cout << fmt::format("clock: {:.1f}\nprocessors: {:.1f}\n", 1e6 * clock.count() / audio,
                           1e6 * processor / audio);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::RunBenchmark);
}
