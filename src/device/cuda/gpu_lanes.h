#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "device/cuda/launcher.h"
#include "device/cuda/packs.h"
#include "device/vector_math.h"

namespace jebena {

// Allows a thread 128 registers. Without such a bound, ptxas spills a few to fit more blocks.
constexpr int kLeastResidentBlocks = 4;

// The bytes that the launch asked for. No kernel has any other shared memory.
extern __shared__ __align__(16) std::uint64_t shared_memory[];
// At its start, for sums over a block.
constexpr Index kReductionBytes = kBlockSize / kWarpSize * sizeof(std::uint64_t);

// The kWidth threads that work on one task: a warp or a block. CpuLanes documents the calls that
// both have.
template <class Storage, int kWidth>
class GpuLanes {
 public:
  using Real = Storage;
  static constexpr bool kOnGpu = true;
  static constexpr int kSize = kWidth, kNumWarps = kWidth / kWarpSize;
  static constexpr Index kSharedBytes = kNumWarps > 1 ? kReductionBytes : 0;

  __device__ Real *Row(View view, Index row) const {
    return static_cast<Real *>(view.data) + row * view.stride;
  }

  // The first barrier lets every lane finish reading what the body may overwrite.
  template <class Body>
  __device__ void For(Index count, Body body) const {
    Barrier();
    for (Index j = Lane(); j < count; j += kWidth) body(j);
    Barrier();
  }

  template <class Start, class Finish>
  __device__ void ForInTwoSteps(Index count, Start start, Finish finish) const {
    For(count, [&](Index j) { finish(j, start(j)); });
  }

  template <class Formula, class... Rows>
  __device__ __forceinline__ void Each(Index count, Formula formula, Rows... rows) const {
    const auto at_any_place = [&](int /*i*/, auto &&...elements) { formula(elements...); };
    const Index packed = packs::AreAligned(0, rows...) ? count & -Index{kPackSize} : 0;
    Barrier();
    JEBENA_DO_NOT_UNROLL
    for (Index j = Lane() * kPackSize; j < packed; j += kWidth * kPackSize)
      packs::Apply<kPackSize>(j, at_any_place, rows...);
    JEBENA_DO_NOT_UNROLL
    for (Index j = packed + Lane(); j < count; j += kWidth)
      packs::Apply<1>(j, at_any_place, rows...);
    Barrier();
  }

  template <class Start, class Finish, class... Rows>
  __device__ __forceinline__ void EachInTwoSteps(Index count, Start start, Finish finish,
                                                 Rows... rows) const {
    Each(
        count, [&](float first, auto &&...others) { finish(start(first), first, others...); },
        rows...);
  }

  template <class Term, class... Rows>
  __device__ __forceinline__ float SumOfEach(Index count, Term term, Rows... rows) const {
    float sum = 0;
    Each(
        count, [&](auto &&...elements) { sum += term(elements...); }, rows...);
    return Combine(sum, [](float a, float b) { return a + b; });
  }

  template <class Body>
  __device__ void Once(Body body) const {
    For(1, [&](Index) { body(); });
  }

  template <class Term>
  __device__ auto Sum(Index count, Term term) const {
    using Value = decltype(term(count));
    return Reduce(count, term, Value{0}, [](Value a, Value b) { return a + b; });
  }

  template <class Term>
  __device__ auto Largest(Index count, Term term) const {
    using Value = decltype(term(count));
    return Reduce(count, term, kLowest<Value>, [](Value a, Value b) { return Max(a, b); });
  }

  template <class Terms, class Store>
  __device__ void SumInto(Index count, Terms terms, Store store) const {
    For(count, [&](Index j) {
      float sum = 0;
      terms([&](auto term) { sum += term(j); });
      store(j, sum);
    });
  }

  template <Index kRows, class Terms, class Store>
  __device__ void SumTileInto(Index num_rows, Index count, Terms terms, Store store) const {
    for (Index first = 0; first < count; first += kWidth) {
      const Index width = Min(count - first, Index{kWidth});
      float sums[kRows] = {};
      For(width, [&](Index j) {
        terms([&](auto term) {
          for (Index r = 0; r < kRows; ++r) sums[r] += term(r, first + j);
        });
      });
      for (Index r = 0; r < kRows; ++r)
        if (r < num_rows) For(width, [&](Index j) { store(r, first + j, sums[r]); });
    }
  }

  // The rest is for kernels that run on a GPU only, whose lanes may each go their own way.

  __device__ int Lane() const { return threadIdx.x % kWidth; }
  // This lane's warp, as the lanes of a part of the task.
  __device__ GpuLanes<Storage, kWarpSize> Warp() const { return {}; }

  __device__ void Barrier() const {
    if constexpr (kNumWarps == 1) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  // The task's instance of the kernel's `struct Shared`, uninitialised.
  template <class Shared>
  __device__ Shared &SharedMemory() const {
    return reinterpret_cast<Shared *>(shared_memory + kReductionBytes / 8)[threadIdx.x / kWidth];
  }

  // The sum of one value from each lane.
  __device__ float Total(float value) const {
    if constexpr (kNumWarps > 1) Barrier();
    return Combine(value, [](float a, float b) { return a + b; });
  }

  // This lane alone calls formula(i, rows[first + i]...) for each i < 8 with first + i < end. The
  // loop is unrolled, so an array that i indexes can stay in registers.
  template <class Formula, class... Rows>
  __device__ __forceinline__ void OnPack(Index first, Index end, Formula formula,
                                         Rows... rows) const {
    if (first + kPackSize <= end && packs::AreAligned(first, rows...))
      return packs::Apply<kPackSize>(first, formula, rows...);
    JEBENA_UNROLL
    for (int i = 0; i < kPackSize; ++i) {
      if (first + i < end)
        packs::Apply<1>(
            first + i, [&](int, auto &&...elements) { formula(i, elements...); }, rows...);
    }
  }

  // `count` tasks call this with one of Device::TaskCounters. It is true in the last to do so,
  // which may then read what all have written.
  __device__ bool IsLast(unsigned *counter, Index count) const {
    __threadfence();
    const auto others = static_cast<unsigned>(count - 1);
    const bool is_last = Sum(1, [&](Index) { return atomicInc(counter, others); }) == others;
    __threadfence();
    return is_last;
  }

  // Each of `count` tasks calls this when it has written row `index` of rows[count][size]. It is
  // true in one of them, which finds the sum of all in row 0. The sum is a fixed tree, so its bits
  // do not depend on which task ends last. It takes `count` counters.
  __device__ bool AddUp(float *rows, Index size, Index index, Index count,
                        unsigned *counters) const {
    constexpr int kBranches = 16;
    for (Index step = 1; step < count; step *= kBranches) {
      const Index first = index & -(kBranches * step);
      const Index members = Min(DivideRoundingUp(count - first, step), Index{kBranches});
      if (members == 1) continue;
      if (!IsLast(counters + first + step, members)) return false;
      For(size, [&](Index j) {
        float *column = rows + first * size + j, sum = 0;
        JEBENA_UNROLL
        for (int m = 0; m < kBranches; ++m) sum += m < members ? column[m * step * size] : 0.0f;
        *column = sum;
      });
    }
    return true;
  }

 private:
  template <class Value>
  static constexpr Value kLowest = std::numeric_limits<Value>::lowest();

  template <class Term, class Value, class Operation>
  __device__ Value Reduce(Index count, Term term, Value result, Operation operation) const {
    For(count, [&](Index j) { result = operation(result, term(j)); });
    return Combine(result, operation);
  }

  // Every lane gets the same bits, so all take the same branches afterwards.
  template <class Value, class Operation>
  __device__ Value Combine(Value result, Operation operation) const {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      result = operation(result, __shfl_xor_sync(0xffffffff, result, distance));
    if constexpr (kNumWarps > 1) {
      // The caller's barrier keeps these stores behind the last reduction's loads.
      auto *of_warps = reinterpret_cast<Value *>(shared_memory);
      if (threadIdx.x % kWarpSize == 0) of_warps[threadIdx.x / kWarpSize] = result;
      __syncthreads();
      result = of_warps[0];
      for (int warp = 1; warp < kNumWarps; ++warp) result = operation(result, of_warps[warp]);
    }
    return result;
  }
};

}  // namespace jebena
