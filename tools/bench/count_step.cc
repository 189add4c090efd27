#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <regex>

#include "base/run_tool.h"
#include "device/cuda_back_end.h"
#include "device/slab.h"
#include "emulator/emulator.h"
#include "optim/scaled_adam.h"
#include "workload.h"

constexpr char kUsage[] =
    R"(Counts the launches of a training step on a GPU, and the bytes that they move. It needs no GPU:
the CUDA back end runs on the emulator, which computes nothing. The step is bench-train-step's, and
the defaults are Zipformer-M in bf16 on 100 utterances of 10 s.
Usage: bench-count-step [options]
 e.g.: bench-count-step --ragged --by=kernel)";

namespace jebena {
namespace {

std::string ReadableName(const std::string &name) {
  const std::unique_ptr<char, void (*)(void *)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? std::regex_replace(demangled.get(), std::regex("jebena::|kernels::"), "")
                   : name;
}

void PrintCounts(const emulator::Counts &counts, const std::string &by, double num_steps) {
  std::map<std::string, emulator::Work> groups;
  emulator::Work total;
  for (const auto &[key, work] : counts.work) {
    const std::string name = by == "op"       ? key.first
                             : by == "kernel" ? ReadableName(key.second)
                                              : key.first + ": " + ReadableName(key.second);
    for (emulator::Work *sum : {&groups[name], &total}) {
      sum->launches += work.launches;
      sum->copies += work.copies;
      sum->bytes += work.bytes;
    }
  }
  std::vector<std::pair<std::string, emulator::Work>> rows(groups.begin(), groups.end());
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto &a, const auto &b) { return a.second.bytes > b.second.bytes; });
  rows.emplace_back("total", total);
  std::cout << "launches  copies      GB\n";
  for (const auto &[name, work] : rows)
    std::cout << fmt::format("{:8.1f}{:8.1f}{:8.2f}  {}\n", work.launches / num_steps,
                             work.copies / num_steps, 1e-9 * work.bytes / num_steps, name);
  std::cout << fmt::format(
      "\ngrouped bf16 products with an extent that 8 does not divide: {:.0f}\n",
      counts.unpadded_products / num_steps);
}

void RunBenchmark(CommandLine &command_line) {
  Workload work;
  work.size = "medium";
  work.num_utterances = 100;
  work.num_steps = 20;
  work.device.precision = "bf16";
  std::string by = "op";
  command_line.RegisterChoice("by", &by, std::vector<std::string>{"op", "kernel", "both"},
                              "What the rows of the table are");
  work.Parse(command_line);

  emulator::GetSettings().executes = false;
  const auto back_end =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/libjebena_emulated.so";
  const std::unique_ptr<Device> device = OpenCudaDevice(
      {0, work.device.precision == "bf16" ? ElementType::kBfloat16 : ElementType::kFloat32,
       /*debug=*/true},
      back_end);
  TrainOptions options;
  options.batch_count_start = 10000;
  options.objective.objective = work.objective;
  options.objective.ctc_warmup_steps = 0;
  const Network network(*device, work.Config(), [](const ParameterRequest &request) {
    return std::vector<float>(NumElementsOf(request.shape));
  });
  ScaledAdam optimizer(network.TrainedParameters(), options.optimizer);
  const Denominator denominator(*device, TokenBigram::Estimate({{1}}, work.vocab_size));
  const Batch batch = work.RandomBatch();

  emulator::GetCounts() = {};
  for (int step = 1; step <= work.num_steps; ++step) {
    ComputeGradients(network, batch, options, step, &denominator);
    optimizer.Update(1e-3);
  }
  std::cout << fmt::format("{} {}, {}, {}; {} utterances, {:.0f} s; the mean of {} steps\n\n",
                           work.encoder, work.size, work.objective, PrecisionOf(*device),
                           work.num_utterances, batch.seconds, work.num_steps);
  PrintCounts(emulator::GetCounts(), by, work.num_steps);
  std::cout << fmt::format("peak memory: {:.1f} GB of tensors\n", 1e-9 * device->Memory().Peak());
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::RunBenchmark);
}
