#pragma once

#include "device/device_array.h"
#include "device/launch.h"

// Sums down the columns of a matrix, in one launch on a GPU. A formula names the terms of row t:
//
//   struct Moments {
//     static constexpr int kNumSums = 2;
//     View x;
//     JEBENA_TERMS(Index t) {
//       each([](auto sums, float v) { sums[0] += v; sums[1] += v * v; }, lanes.Row(x, t));
//     }
//   };
//
// `each` takes rows as lanes.Each does, so the same pass may also write some.

#define JEBENA_TERMS(row)            \
  template <class Lanes, class Each> \
  JEBENA_DEVICE void operator()(row, [[maybe_unused]] Lanes lanes, Each each) const

namespace jebena {
namespace kernels {

// A task takes a strip of columns in every num_chunks-th group of rows. Each lane keeps the sums of
// 8 columns in registers.
template <class Formula>
struct SumColumns {
  static constexpr bool kTakesBlock = true;
  static constexpr int kLanes = 128, kStrip = 64, kSums = Formula::kNumSums;
  struct alignas(16) Shared {
    float sums[kLanes * kPackSize];
  };

  Formula formula;
  Index num_rows, num_cols, num_strips, num_chunks;
  int lanes_across;     // 1, 2, 4 or 8. The others lie below them.
  float *partial_sums;  // [strips, chunks, kSums, kStrip]
  unsigned *counters;
  float *sums;  // [kSums, num_cols]

  JEBENA_KERNEL(Index task) {
    static_assert(Lanes::kSize == kLanes);
    const Index strip = task % num_strips, chunk = task / num_strips;
    const Index first = strip * kStrip + lanes.Lane() % lanes_across * kPackSize;
    const int lanes_down = kLanes / lanes_across, width = lanes_across * kPackSize;
    float own[kPackSize][kSums] = {};
    for (Index t = chunk * lanes_down + lanes.Lane() / lanes_across; t < num_rows;
         t += num_chunks * lanes_down) {
      formula(t, lanes, [&](auto terms, auto... rows) {
        lanes.OnPack(
            first, num_cols, [&](int i, auto &&...values) { terms(own[i], values...); }, rows...);
      });
    }

    float *tile = lanes.template SharedMemory<Shared>().sums;
    float *of_strip = partial_sums + strip * num_chunks * kSums * kStrip;
    JEBENA_UNROLL
    for (int k = 0; k < kSums; ++k) {
      JEBENA_UNROLL
      for (int i = 0; i < kPackSize; ++i) tile[lanes.Lane() * kPackSize + i] = own[i][k];
      lanes.For(kStrip, [&](Index c) {
        float sum = 0;
        for (int y = 0; y < lanes_down && c < width; ++y) sum += tile[y * width + c];
        of_strip[(chunk * kSums + k) * kStrip + c] = sum;
      });
    }
    if (!lanes.AddUp(of_strip, kSums * kStrip, chunk, num_chunks, counters + strip * num_chunks))
      return;
    lanes.For(kSums * kStrip, [&](Index i) {
      const Index col = strip * kStrip + i % kStrip;
      if (col < num_cols) sums[i / kStrip * num_cols + col] = of_strip[i];
    });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Include(formula);
    traffic.Passes(partial_sums, 2);
  }
};

template <class Element>
struct MatrixTerms {
  static constexpr int kNumSums = 1;
  const Element *values;
  Index stride, num_cols;

  JEBENA_TERMS(Index t) {
    each([](auto sums, float value) { sums[0] += value; }, values + t * stride);
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(values, static_cast<double>(num_cols) / stride);
  }
};

}  // namespace kernels

// Fills sums[Formula::kNumSums][num_cols].
template <class Formula>
void SumColumnsOnGpu(Device &device, Index num_rows, Index num_cols, const Formula &formula,
                     float *sums) {
  using Kernel = kernels::SumColumns<Formula>;
  constexpr Index kEnoughTasks = 1024, kLeastRowsOfLane = 8;
  if (num_cols == 0) return;
  int across = 1;
  while (across * kPackSize < Min(num_cols, Index{Kernel::kStrip})) across *= 2;
  const Index num_strips = DivideRoundingUp(num_cols, Kernel::kStrip);
  const Index most_chunks = num_rows / (Kernel::kLanes / across * kLeastRowsOfLane);
  const Index num_chunks = Max(Min(kEnoughTasks / num_strips, most_chunks), Index{1});
  const DeviceArray<float> partial_sums(device,
                                        num_strips * num_chunks * Kernel::kSums * Kernel::kStrip);
  LaunchOnGpu(device, num_strips * num_chunks,
              Kernel{formula, num_rows, num_cols, num_strips, num_chunks, across,
                     partial_sums.Data(), device.TaskCounters(), sums});
}

}  // namespace jebena
