#pragma once

#include "device/column_sums.h"
#include "nn/ops/row_sums.h"

// For kernels that sum over the rows of a batch. A CPU takes the two steps of row_sums.h. A GPU
// needs no second launch, since the tasks that end last add up the others' sums.

namespace jebena {
namespace kernels {

template <class Formula>
struct SumTermsOfBlock {
  Formula formula;
  RowBlocks blocks;
  Index num_cols;
  float *partial_sums;  // [blocks, sums, num_cols]

  struct SumsOfColumn {
    float *first;
    Index stride;
    JEBENA_INLINE float &operator[](Index k) const { return first[k * stride]; }
  };

  JEBENA_KERNEL(Index block) {
    float *sums = partial_sums + block * Formula::kNumSums * num_cols;
    lanes.For(Formula::kNumSums * num_cols, [&](Index c) { sums[c] = 0; });
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t) {
      formula(t, lanes, [&](auto terms, auto... rows) {
        lanes.For(num_cols, [&](Index c) { terms(SumsOfColumn{sums + c, num_cols}, rows[c]...); });
      });
    }
  }
};

// A BlockSums as kernels see it.
struct SumsOfBlocks {
  float *rows, *total;
  unsigned *counters;
  Index size, count;

  // The block's row, cleared.
  template <class Lanes>
  JEBENA_DEVICE float *Start(Index block, Lanes lanes) const {
    float *row = rows + block * size;
    lanes.For(size, [&](Index c) { row[c] = 0; });
    return row;
  }

  template <class Lanes>
  JEBENA_DEVICE void Finish([[maybe_unused]] Index block, [[maybe_unused]] Lanes lanes) const {
    if constexpr (Lanes::kOnGpu) {
      if (lanes.AddUp(rows, size, block, count, counters))
        lanes.For(size, [&](Index c) { total[c] = rows[c]; });
    }
  }
};

}  // namespace kernels

// The sums of a formula's terms (device/column_sums.h) over the rows. `shape` has room for
// [Formula::kNumSums, columns].
template <class Formula>
Tensor SumTerms(Device &device, Index num_rows, const Shape &shape, const Formula &formula) {
  const Index size = NumElementsOf(shape), num_cols = size / Formula::kNumSums;
  if (device.IsGpu()) {
    Tensor sums = Tensor::Empty(device, shape);
    SumColumnsOnGpu(device, num_rows, num_cols, formula, sums.Data());
    return sums;
  }
  const RowBlocks blocks{num_rows};
  const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), size});
  LaunchOnCpu(device, blocks.Count(), blocks.block_size * num_cols,
              kernels::SumTermsOfBlock<Formula>{formula, blocks, num_cols, partial_sums.Data()});
  return SumRows(partial_sums, shape);
}

// A sum of the given shape, for a kernel whose terms need whole rows. A task takes one of Blocks().
// A kernel may have two, with the indices 0 and 1.
class BlockSums {
 public:
  static RowBlocks Blocks(const Tensor &x) {
    if (!x.GetDevice().IsGpu()) return {x.NumRows()};
    return {x.NumRows(), Max(DivideRoundingUp(x.NumRows(), kMostBlocks), Index{8})};
  }

  BlockSums(Device &device, const RowBlocks &blocks, const Shape &shape, Index index = 0)
      : rows_(Tensor::Empty(device, {blocks.Count(), NumElementsOf(shape)})),
        shape_(shape),
        first_counter_(index * kMostBlocks) {
    if (device.IsGpu() && blocks.Count() > 0) total_ = Tensor::Empty(device, shape);
  }

  kernels::SumsOfBlocks OnDevice() const {
    unsigned *counters = rows_.GetDevice().TaskCounters();
    return {rows_.Data(), total_ ? total_.Data() : nullptr,
            counters != nullptr ? counters + first_counter_ : nullptr, rows_.NumCols(),
            rows_.NumRows()};
  }
  // After the launch.
  Tensor Total() const { return total_ ? total_ : SumRows(rows_, shape_); }

 private:
  static constexpr Index kMostBlocks = Device::kNumTaskCounters / 2;
  Tensor rows_, total_;
  Shape shape_;
  Index first_counter_;
};

}  // namespace jebena
