#include "nn/ops/row_sums.h"

#include "device/launch.h"
#include "device/matrix_kernels.h"

namespace jebena {
namespace kernels {

// A task is one block of rows and one strip of columns.
struct SumFloatRows {
  static constexpr Index kColsPerTask = 64;
  const float *rows;
  float *sums;  // [blocks, num_cols]
  RowBlocks blocks;
  Index num_cols;

  JEBENA_INLINE Index NumStrips() const { return DivideRoundingUp(num_cols, kColsPerTask); }

  JEBENA_KERNEL(Index task) {
    const Index block = task / NumStrips(), first = task % NumStrips() * kColsPerTask;
    lanes.SumInto(
        Min(num_cols - first, Index{kColsPerTask}),
        [&](auto add) {
          for (Index i = blocks.Begin(block); i < blocks.End(block); ++i)
            add([&](Index c) { return rows[i * num_cols + first + c]; });
        },
        [&](Index c, float sum) { sums[block * num_cols + first + c] = sum; });
  }
};

struct SumFrameBlocks {
  View x;
  float *partial_sums;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    lanes.SumInto(
        x.stride,
        [&](auto add) {
          for (Index t = blocks.Begin(block); t < blocks.End(block); ++t)
            add([&](Index c) -> float { return lanes.Row(x, t)[c]; });
        },
        [&](Index c, float sum) { partial_sums[block * x.stride + c] = sum; });
  }
};

}  // namespace kernels

// A CPU sums many rows in rounds, so that no task is long.
Tensor SumRows(const Tensor &partial_sums, const Shape &shape) {
  Device &device = partial_sums.GetDevice();
  const Index num_cols = NumElementsOf(shape);
  if (num_cols == 0) return Tensor::Empty(device, shape);
  const RowBlocks blocks{partial_sums.NumElements() / num_cols, /*block_size=*/64};
  JEBENA_CHECK_EQ(blocks.num_rows * num_cols, partial_sums.NumElements());
  if (device.IsGpu()) {
    const Tensor rows = partial_sums.Alias({blocks.num_rows, num_cols});
    return ColumnSums(rows).Alias(shape);
  }
  const bool is_last_round = blocks.Count() <= 1;
  const Tensor sums =
      Tensor::Empty(device, is_last_round ? shape : Shape{blocks.Count(), num_cols});
  const kernels::SumFloatRows kernel{partial_sums.Data(), sums.Data(), blocks, num_cols};
  LaunchOnCpu(device, Max(blocks.Count(), Index{1}) * kernel.NumStrips(),
              Min(blocks.num_rows, blocks.block_size) * kernel.kColsPerTask, kernel);
  return is_last_round ? sums : SumRows(sums, shape);
}

Tensor ColumnSums(const Tensor &x) {
  if (x.GetDevice().IsGpu()) {
    Tensor sums = Tensor::Empty(x.GetDevice(), {x.NumCols()});
    SumMatrixColumns(x.GetDevice(), x.AsMatrix(), sums.Data());
    return sums;
  }
  // Whole frames are summed first, since an image may have fewer channels than a vector has lanes.
  const RowBlocks blocks{x.Dim(0)};
  const Index frame_size = FrameSize(x);
  const Tensor partial_sums = Tensor::Empty(x.GetDevice(), {blocks.Count(), frame_size});
  LaunchOnCpu(x.GetDevice(), blocks.Count(), blocks.block_size * frame_size,
              kernels::SumFrameBlocks{{x.GetView().data, frame_size}, partial_sums.Data(), blocks});
  const Tensor frame = SumRows(partial_sums, {frame_size});
  return frame_size == x.NumCols() ? frame : SumRows(frame, {x.NumCols()});
}

Index FrameSize(const Tensor &x) {
  return NumElementsOf(Shape(x.GetShape().begin() + 1, x.GetShape().end()));
}

}  // namespace jebena
