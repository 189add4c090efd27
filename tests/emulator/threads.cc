#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <numeric>
#include <random>

#include "emulator/machine.h"

// Each thread of a block is a fiber that runs until its next barrier, in shuffled order, and each
// warp runs until the block's next barrier. So no thread is in step with another unless a barrier
// says so, and a missing one shows in the results.

dim3 threadIdx, blockIdx, blockDim, gridDim;  // NOLINT(readability-identifier-naming)

namespace jebena {

alignas(16) std::uint64_t shared_memory[emulator::kMaxSharedBytes / 8];

namespace emulator {
namespace {

constexpr unsigned kLanes = 32;
constexpr int kPoison = 0xff;  // NaN as a float, -1 as an integer.

enum class Stop { kExit, kWarpBarrier, kShuffle, kBlockBarrier };

struct Thread {
  boost::context::fiber fiber, scheduler;
  Stop stop = Stop::kExit;
  std::array<std::uint64_t, 2> offered{};  // In turns, as a lane may be one shuffle ahead.
  unsigned num_shuffles = 0;
};

std::array<Thread, 1024> *threads = new std::array<Thread, 1024>();  // Never unwound.
Thread *current = nullptr;
const std::function<void()> *running_kernel = nullptr;
std::mt19937 shuffler(1);

void StopAt(Stop stop) {
  Thread &self = *current;
  self.stop = stop;
  self.scheduler = std::move(self.scheduler).resume();
}

boost::context::fiber ThreadMain(boost::context::fiber &&scheduler) {
  current->scheduler = std::move(scheduler);
  while (true) {
    (*running_kernel)();
    StopAt(Stop::kExit);
  }
}

Stop Resume(unsigned index) {
  current = &(*threads)[index];
  if (!current->fiber)
    current->fiber = {std::allocator_arg, boost::context::protected_fixedsize_stack(64 << 10),
                      &ThreadMain};
  threadIdx.x = index;
  current->fiber = std::move(current->fiber).resume();
  return current->stop;
}

std::vector<unsigned> Shuffled(std::size_t count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), shuffler);
  return order;
}

// Runs step(i) for each i in the order, and returns where all of them stopped.
template <class Step>
Stop RunTogether(const std::vector<unsigned> &order, Step step) {
  const Stop stop = step(order[0]);
  for (std::size_t i = 1; i < order.size(); ++i)
    if (step(order[i]) != stop) Fault(cudaErrorLaunchFailure, "threads disagree at a barrier");
  return stop;
}

void RunBlock(const std::vector<unsigned> &warps, const std::vector<unsigned> &lanes) {
  const auto run_warp = [&](unsigned warp) {
    while (true) {
      const Stop stop = RunTogether(lanes, [&](unsigned i) { return Resume(warp * kLanes + i); });
      if (stop == Stop::kExit || stop == Stop::kBlockBarrier) return stop;
    }
  };
  while (RunTogether(warps, run_warp) != Stop::kExit) continue;
}

}  // namespace

void RunGrid(const std::function<void()> &kernel, dim3 grid, dim3 block, std::size_t shared_bytes) {
  running_kernel = &kernel;
  gridDim = grid;
  blockDim = block;
  threadIdx = dim3(0, 0, 0);
  auto *shared = reinterpret_cast<unsigned char *>(shared_memory);
  unsigned char *guard_end = shared + std::min(shared_bytes + 256, kMaxSharedBytes);
  for (const unsigned index : Shuffled(std::size_t{grid.x} * grid.y * grid.z)) {
    blockIdx = dim3(index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y);
    std::fill(shared, guard_end, kPoison);
    RunBlock(Shuffled(block.x / kLanes), Shuffled(kLanes));
    if (std::any_of(shared + shared_bytes, guard_end, [](int byte) { return byte != kPoison; }))
      Fault(cudaErrorIllegalAddress, "a store beyond the launch's shared memory");
  }
}

void FaultForAlignment() { Fault(cudaErrorIllegalAddress, "a misaligned access of 16 bytes"); }

void AbandonThreads() { threads = new std::array<Thread, 1024>(); }

std::uint64_t ExchangeInWarp(unsigned mask, std::uint64_t value, int lane_mask) {
  if (mask != 0xffffffff || lane_mask < 0 || lane_mask >= static_cast<int>(kLanes))
    Fault(cudaErrorLaunchFailure, "a shuffle of less or more than one warp");
  const unsigned turn = current->num_shuffles++ % 2;
  current->offered[turn] = value;
  StopAt(Stop::kShuffle);
  return (*threads)[threadIdx.x ^ lane_mask].offered[turn];
}

}  // namespace emulator
}  // namespace jebena

// NOLINTBEGIN(readability-identifier-naming)
void __syncwarp() { jebena::emulator::StopAt(jebena::emulator::Stop::kWarpBarrier); }
void __syncthreads() { jebena::emulator::StopAt(jebena::emulator::Stop::kBlockBarrier); }
// NOLINTEND(readability-identifier-naming)
