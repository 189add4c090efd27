#include <csignal>
#include <cstdio>

#include "base/files.h"
#include "base/parallel.h"
#include "base/run_tool.h"
#include "base/strings.h"
#include "distributed/ranks.h"
#include "emulator/emulator.h"

namespace jebena {
namespace {

constexpr char kUsage[] = R"(Plays a scene for the tests of Ranks.
Usage: ranks-driver [options] <scene>)";

// Of very different sizes, so that a sum in another order has other bits.
float Term(int rank, Index i) {
  return (rank % 2 == 0 ? 1e4f : 0.37f) * (1 - rank) + i % 977 / 7.f;
}

// Returns how many elements differ from the sum in the order of the ranks.
Index CountWrongSums(const Ranks &ranks, Device &device, const std::vector<Index> &sizes) {
  std::vector<Tensor> tensors;
  Index i = 0, num_wrong = 0;
  for (const Index size : sizes) {
    std::vector<float> terms(size);
    for (float &term : terms) term = Term(ranks.Rank(), i++);
    tensors.push_back(Tensor::FromHost(device, {size}, terms));
  }
  ranks.Sum(tensors);
  ranks.Await(*device.StartDownload(nullptr, 0));
  i = 0;
  for (const Tensor &tensor : tensors) {
    for (const float sum : tensor.ToHost()) {
      float expected = Term(0, i);
      for (int rank = 1; rank < ranks.Count(); ++rank) expected += Term(rank, i);
      num_wrong += sum != expected;
      ++i;
    }
  }
  return num_wrong;
}

void Exchange(const Ranks &ranks, Device &device, Index size) {
  const Index num_wrong = CountWrongSums(ranks, device, {3, 0, size, 1, 1000}) +
                          CountWrongSums(ranks, device, {1}) + CountWrongSums(ranks, device, {});
  const std::vector<double> sums = ranks.Sum(std::vector<double>{1, 1e12 + ranks.Rank()});
  const std::vector<std::string> texts = ranks.Gather(std::string(ranks.Rank(), 'a'));
  ranks.Barrier();
  const bool has_mpi = ReadFile("/proc/self/maps").find("libmpi") != std::string::npos;
  std::printf("%d/%d, local %d/%d, %s: %d wrong, %.0f %.0f, [%s]\n", ranks.Rank(), ranks.Count(),
              ranks.LocalRank(), ranks.LocalCount(), has_mpi ? "MPI" : "no MPI",
              static_cast<int>(num_wrong), sums[0], sums[1], Join(texts, ",").c_str());
}

void Run(CommandLine &command_line) {
  RankOptions options;
  DeviceOptions device_options;
  Index size = 600000;
  options.Register(&command_line);
  device_options.Register(&command_line);
  command_line.Register("size", &size, "Of the largest tensor");
  command_line.Register("cards", &emulator::GetSettings().num_cards, "Emulated GPUs");
  const auto [scene] = command_line.Parse<1>();

  const Ranks ranks(options);
  ranks.LongBarrier();
  Device &device = ranks.OpenDevice(device_options);
  if (scene == "threads") {
    std::printf("%d\n", NumThreads());
    return;
  }
  if (scene == "all-throw") JEBENA_ERROR << "Rank " << ranks.Rank() << " gives up.";
  if (ranks.Rank() == 1) {
    if (scene == "kill") std::raise(SIGKILL);
    if (scene == "stop") std::raise(SIGSTOP);
    if (scene == "throw") JEBENA_ERROR << "Rank 1 gives up.";
    if (scene == "abort") ranks.Abort("Rank 1 aborts.");
    if (scene == "stray") ranks.Barrier();
    if (scene == "resize") ++size;
  }
  Exchange(ranks, device, size);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
