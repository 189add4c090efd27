#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "device/cuda/launcher.h"
#include "device/vector_math.h"

namespace jebena {

// Allows a thread 128 registers. Without such a bound, ptxas spills a few to fit more blocks.
constexpr int kLeastResidentBlocks = 4;

// The bytes that the launch asked for. No kernel has any other shared memory.
extern __shared__ std::uint64_t shared_memory[];

// The kWidth threads that work on one task: a warp or a block. CpuLanes documents the calls.
template <class Storage, int kWidth>
class GpuLanes {
 public:
  using Real = Storage;
  static constexpr int kNumWarps = kWidth / kWarpSize;
  static constexpr Index kSharedBytes = kNumWarps > 1 ? kNumWarps * sizeof(std::uint64_t) : 0;

  __device__ Real *Row(View view, Index row) const {
    return static_cast<Real *>(view.data) + row * view.stride;
  }

  // The first barrier lets every lane finish reading what the body may overwrite.
  template <class Body>
  __device__ void For(Index count, Body body) const {
    Barrier();
    for (Index j = threadIdx.x % kWidth; j < count; j += kWidth) body(j);
    Barrier();
  }

  template <class Start, class Finish>
  __device__ void ForInTwoSteps(Index count, Start start, Finish finish) const {
    For(count, [&](Index j) { finish(j, start(j)); });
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

 private:
  template <class Value>
  static constexpr Value kLowest = std::numeric_limits<Value>::lowest();

  __device__ void Barrier() const {
    if constexpr (kNumWarps == 1) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  // Every lane gets the same bits, so all take the same branches afterwards.
  template <class Term, class Value, class Combine>
  __device__ Value Reduce(Index count, Term term, Value result, Combine combine) const {
    For(count, [&](Index j) { result = combine(result, term(j)); });
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      result = combine(result, __shfl_xor_sync(0xffffffff, result, distance));
    if constexpr (kNumWarps > 1) {
      // The barriers of the For above keep these stores behind the last reduction's loads.
      auto *of_warps = reinterpret_cast<Value *>(shared_memory);
      if (threadIdx.x % kWarpSize == 0) of_warps[threadIdx.x / kWarpSize] = result;
      __syncthreads();
      result = of_warps[0];
      for (int warp = 1; warp < kNumWarps; ++warp) result = combine(result, of_warps[warp]);
    }
    return result;
  }
};

}  // namespace jebena
