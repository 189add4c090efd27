#include "device/cuda/gpu_lanes.h"
#include "device/cuda/products.h"
#include "device/device_array.h"
#include "device/launch.h"

// A task is a 32 x 32 tile of one product's result. A warp takes 8 of its rows and a lane one
// column, while slices of both factors pass through shared memory.

namespace jebena {
namespace kernels {

struct TiledProducts {
  static constexpr int kSide = kWarpSize, kRowsPerWarp = kSide * kWarpSize / kBlockSize;
  static constexpr int kPitch = kSide + 1;  // So that a column falls in different banks.
  static constexpr Index kSharedBytes = 2 * kSide * kPitch * sizeof(float);

  struct Entry {
    Gemm product;
    Index first_tile;
  };
  const Entry *entries;
  Index count;
  double bytes_per_tile;  // Of all the matrices, for counting.

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.BytesPerTask(bytes_per_tile);
  }

  __device__ const Entry &EntryOf(Index tile) const {
    return entries[LastAtMost(tile, count, [&](Index i) { return entries[i].first_tile; })];
  }

  // Lanes follow the stored rows, so that loads coalesce. What lies outside the matrix is 0.
  template <class Element>
  static __device__ void LoadSlice(const MatrixRef &matrix, Index first_row, Index first_col,
                                   float *slice) {
    const int lane = threadIdx.x % kWarpSize;
    for (int line = threadIdx.x / kWarpSize; line < kSide; line += kBlockSize / kWarpSize) {
      const int i = matrix.transposed ? lane : line, j = matrix.transposed ? line : lane;
      const Index row = first_row + i, col = first_col + j;
      const Index at = matrix.transposed ? col * matrix.stride + row : row * matrix.stride + col;
      slice[i * kPitch + j] = row < matrix.num_rows && col < matrix.num_cols
                                  ? float{static_cast<const Element *>(matrix.data)[at]}
                                  : 0.0f;
    }
  }

  template <class Element, class Result>
  __device__ void ComputeTile(Index tile) const {
    const Entry &entry = EntryOf(tile);
    const MatrixRef a = entry.product.a, b = entry.product.b, c = entry.product.c;
    const Index tiles_across = DivideRoundingUp(c.num_cols, kSide);
    const Index first_row = (tile - entry.first_tile) / tiles_across * kSide;
    const Index first_col = (tile - entry.first_tile) % tiles_across * kSide;
    const int j = threadIdx.x % kWarpSize, first_i = threadIdx.x / kWarpSize * kRowsPerWarp;
    float *of_a = reinterpret_cast<float *>(shared_memory), *of_b = of_a + kSide * kPitch;
    float sums[kRowsPerWarp] = {};
    for (Index first = 0; first < a.num_cols; first += kSide) {
      LoadSlice<Element>(a, first_row, first, of_a);
      LoadSlice<Element>(b, first, first_col, of_b);
      __syncthreads();
      const int depth = static_cast<int>(Min(a.num_cols - first, Index{kSide}));
      for (int k = 0; k < depth; ++k) {
        for (int i = 0; i < kRowsPerWarp; ++i)
          sums[i] += of_a[(first_i + i) * kPitch + k] * of_b[k * kPitch + j];
      }
      __syncthreads();
    }
    for (int i = 0; i < kRowsPerWarp; ++i) {
      const Index row = first_row + first_i + i, col = first_col + j;
      if (row >= c.num_rows || col >= c.num_cols) continue;
      Result &result = static_cast<Result *>(c.data)[row * c.stride + col];
      result = entry.product.accumulate ? result + sums[i] : sums[i];
    }
  }
};

template <class Element, class Result>
__global__ void __launch_bounds__(kBlockSize, kLeastResidentBlocks)
    MultiplyTiles(const TiledProducts products, Index num_tiles) {
  for (Index tile = blockIdx.x; tile < num_tiles; tile += gridDim.x)
    products.ComputeTile<Element, Result>(tile);
}

template <class Element, class Result>
GpuKernel TilesKernel() {
  return GpuKernel::Of<TiledProducts, &MultiplyTiles<Element, Result>>(1,
                                                                       TiledProducts::kSharedBytes);
}

}  // namespace kernels

void RunTiledProducts(Device &device, Launcher &launcher, const std::vector<Gemm> &products) {
  using Arguments = kernels::TiledProducts;
  std::vector<Arguments::Entry> entries;
  Index num_tiles = 0, num_bytes = 0;
  const auto bytes = [](const MatrixRef &x) {
    return x.num_rows * x.num_cols * ElementSize(x.type);
  };
  for (const Gemm &product : products) {
    entries.push_back({product, num_tiles});
    num_bytes +=
        bytes(product.a) + bytes(product.b) + (product.accumulate ? 2 : 1) * bytes(product.c);
    num_tiles += DivideRoundingUp(product.c.num_rows, Arguments::kSide) *
                 DivideRoundingUp(product.c.num_cols, Arguments::kSide);
  }
  const DeviceArray<Arguments::Entry> table(device, entries);
  const Arguments arguments{table.Data(), Size(entries),
                            static_cast<double>(num_bytes) / num_tiles};
  const GpuKernel kernel =
      products[0].c.type == ElementType::kBfloat16   ? kernels::TilesKernel<Bfloat16, Bfloat16>()
      : products[0].a.type == ElementType::kBfloat16 ? kernels::TilesKernel<Bfloat16, float>()
                                                     : kernels::TilesKernel<float, float>();
  launcher.Launch(kernel, &arguments, num_tiles, Arguments::kSide * Arguments::kSide);
}

}  // namespace jebena
