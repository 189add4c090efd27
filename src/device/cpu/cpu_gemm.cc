#include "device/cpu/cpu_gemm.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "device/cpu/cpu_product.h"

namespace jebena {
namespace {

constexpr double kFlopsPerThread = 4e5;  // Less work than this is not worth waking a thread for.

// One of the dimensions m, n and k, cut into nearly equal parts at multiples of `step`.
struct Cut {
  Index length, step;
  Index num_parts = 1;

  Index PartLength() const { return length / num_parts; }
  Index Begin(Index part) const {
    return std::min(length, (length * part / num_parts + step / 2) / step * step);
  }
  Index Length(Index part) const {
    return (part + 1 == num_parts ? length : Begin(part + 1)) - Begin(part);
  }
};

struct Tiling {
  Cut m, n, k;

  explicit Tiling(const Gemm &product)
      : m{product.c.num_rows, kProductRowStep},
        n{product.c.num_cols, kProductColStep},
        k{product.a.num_cols, 16} {
    // A cut along k changes the rounding, so it depends on the shapes alone.
    constexpr Index kMaxParts = 64, kMinPart = 480, kMaxScratch = 1 << 20;
    while (product.a.transposed && k.num_parts < kMaxParts &&
           2 * k.num_parts * m.length * n.length <= kMaxScratch &&
           k.PartLength() >= 2 * std::max({kMinPart, 2 * m.length, 2 * n.length}))
      k.num_parts *= 2;

    // Every thread gets the same number of tiles. Each tile copies its own part of b, so only large
    // ones are cut further, to balance the load when a thread falls behind.
    constexpr Index kLargeSide = 900, kMaxTilesPerThread = 4;
    const auto num_threads =
        static_cast<Index>(std::clamp<double>(product.Flops() / kFlopsPerThread, 1, NumThreads()));
    Index wanted = num_threads / std::gcd(num_threads, k.num_parts);
    for (Index factor = 2; wanted > 1; ++factor)
      for (; wanted % factor == 0; wanted /= factor) Longer().num_parts *= factor;
    while (num_threads > 1 && NumTiles() < kMaxTilesPerThread * num_threads &&
           Longer().PartLength() >= kLargeSide)
      Longer().num_parts *= 2;
  }

  Cut &Longer() { return m.PartLength() >= n.PartLength() ? m : n; }
  Index NumTiles() const { return m.num_parts * n.num_parts * k.num_parts; }
};

// Parts of k after the first go to scratch matrices, which are then added in order.
void MultiplyInTiles(const Gemm &product) {
  const Tiling tiling(product);
  const Cut &m = tiling.m, &n = tiling.n, &k = tiling.k;
  const Index result_size = m.length * n.length, scratch_size = (k.num_parts - 1) * result_size;
  thread_local std::vector<float> kept_scratch;
  if (Size(kept_scratch) < scratch_size) kept_scratch.resize(scratch_size);
  float *const scratch = kept_scratch.data();

  ParallelFor(tiling.NumTiles(), 1, [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) {
      const Index j = index % n.num_parts, i = index / n.num_parts % m.num_parts;
      const Index l = index / n.num_parts / m.num_parts;
      Gemm tile = product;
      if (l > 0) {
        tile = Gemm{};
        tile.c = {scratch + (l - 1) * result_size, ElementType::kFloat32, m.length, n.length,
                  n.length};
      }
      tile.a = product.a.Rows(m.Begin(i), m.Length(i)).Cols(k.Begin(l), k.Length(l));
      tile.b = product.b.Rows(k.Begin(l), k.Length(l)).Cols(n.Begin(j), n.Length(j));
      tile.c = tile.c.Rows(m.Begin(i), m.Length(i)).Cols(n.Begin(j), n.Length(j));
      if (tile.bias != nullptr) tile.bias += n.Begin(j);
      MultiplyPart(tile);
    }
  });
  if (k.num_parts == 1) return;
  ParallelFor(m.length, 1 + m.length * 8192 / scratch_size, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      float *row = static_cast<float *>(product.c.data) + i * product.c.stride;
      for (Index l = 1; l < k.num_parts; ++l) {
        const float *partial = scratch + (l - 1) * result_size + i * n.length;
#pragma omp simd
        for (Index j = 0; j < n.length; ++j) row[j] += partial[j];
      }
    }
  });
}

}  // namespace

void MultiplyOnCpu(const std::vector<Gemm> &products) {
  constexpr Index kEnoughProducts = 8;
  double flops = 0;
  for (const Gemm &product : products) flops += product.Flops();
  const Index count = Size(products);
  if (count < kEnoughProducts && flops > 2e7 * count) {
    for (const Gemm &product : products) MultiplyInTiles(product);
  } else if (count == 1) {
    MultiplyInTiles(products[0]);
  } else {
    ParallelFor(count, flops < kFlopsPerThread ? count : 1, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) MultiplyWhole(products[i]);
    });
  }
}

}  // namespace jebena
