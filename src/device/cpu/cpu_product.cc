#include "device/cpu/cpu_product.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "device/cpu/bfloat16_product.h"
#include "device/cpu/cpu_transpose.h"
#include "device/cpu/lookahead.h"
#include "device/cpu/thread_scratch.h"

// A model's products have one long side, the frames, and two short ones. A general library copies
// both factors and waits for memory while it does, which costs it a quarter of its rate here. So:
//  - a block of b is copied into panels of a few vectors' width, and stays in the L2 cache;
//  - a is read where it is, 6 rows at a time, which stay in the L1 cache while they meet every
//    panel; a transposed a is first copied upright, a strip at a time;
//  - whatever will be read next is prefetched, a few lines before each tile.

namespace jebena {
namespace {

constexpr Index kTileRows = 6;
constexpr Index kStripRows = 24;
constexpr Index kBlockFloats = Index{64} * 1024;
constexpr Index kEarlyRows = 192;  // The next block is fetched during these last rows of a.
constexpr Index kLineFloats = 16;
constexpr Index kLinesPerStep = 16;  // More prefetches at once would stall.

float *At(const MatrixRef &matrix, Index row, Index col) {
  return static_cast<float *>(matrix.At(row, col));
}

// Up to 6 rows of c, from as many of a and from one panel.
struct Tile {
  const float *a, *panel, *bias;
  float *c;
  Index a_stride, c_stride, num_rows, num_cols, depth;
  bool accumulate;
  Lookahead *next_a, *next_b;
  Index terms_per_step;  // Of the lookaheads.

  template <Index kLanes, Index kPanelWidth, Index kRows, Index kVectors>
  JEBENA_INLINE void Compute() const {
    using Floats = typename Vectors<kLanes>::Floats;
    const float *rows[kRows];
    Floats sums[kRows][kVectors] = {};
#pragma GCC unroll 6
    for (Index r = 0; r < kRows; ++r) {
      const Index row = std::min(r, num_rows - 1);  // Rows past the end repeat the last one.
      rows[r] = a + row * a_stride;
#pragma GCC unroll 4
      for (Index j = 0; j < kVectors * kLanes; j += kLineFloats)
        Prefetch(c + row * c_stride, (j + kLineFloats - 1) * Index{sizeof(float)});
    }
    for (Index first = 0; first < depth; first += terms_per_step) {
      next_a->Step();
      next_b->Step();
      const Index end = std::min(first + terms_per_step, depth);
#pragma GCC unroll 4
      for (Index k = first; k < end; ++k) {
        Floats b[kVectors];
#pragma GCC unroll 4
        for (Index v = 0; v < kVectors; ++v)
          LoadVector(panel + k * kPanelWidth + v * kLanes, &b[v]);
#pragma GCC unroll 6
        for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
          for (Index v = 0; v < kVectors; ++v) sums[r][v] += b[v] * rows[r][k];
        }
      }
    }
    if (num_rows == kRows && num_cols == kVectors * kLanes) {
#pragma GCC unroll 6
      for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
        for (Index v = 0; v < kVectors; ++v) Store(sums[r][v], r, v * kLanes);
      }
      return;
    }
    float spilled[kRows][kVectors * kLanes];
#pragma GCC unroll 6
    for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (Index v = 0; v < kVectors; ++v) StoreVector(sums[r][v], spilled[r] + v * kLanes);
    }
    for (Index r = 0; r < num_rows; ++r) {
      Index j = 0;
      for (Quad quad; j + 4 <= num_cols; j += 4) {
        LoadVector(spilled[r] + j, &quad);
        Store(quad, r, j);
      }
      for (; j < num_cols; ++j) Store(spilled[r][j], r, j);
    }
  }

  template <class Floats>
  JEBENA_INLINE void Store(const Floats &sum, Index row, Index col) const {
    Floats total = sum, term;
    if (bias != nullptr) {
      LoadVector(bias + col, &term);
      total += term;
    }
    if (accumulate) {
      LoadVector(c + row * c_stride + col, &term);
      total += term;
    }
    StoreVector(total, c + row * c_stride + col);
  }

  // Uses the fewest registers that hold the tile.
  template <Index kLanes, Index kPanelWidth, Index kVectors = kPanelWidth / kLanes>
  JEBENA_INLINE void Run() const {
    if constexpr (kVectors > 1) {
      if (num_cols <= (kVectors - 1) * kLanes) return Run<kLanes, kPanelWidth, kVectors - 1>();
    }
    if (num_rows > 4) return Compute<kLanes, kPanelWidth, kTileRows, kVectors>();
    Compute<kLanes, kPanelWidth, 4, kVectors>();
  }
};

// The rows k..k+depth-1 and the columns col..col+width-1 of b.
struct Block {
  Index k, depth, col, width;
};

struct Product : Gemm {
  Index depth;  // Terms of a sum taken at a time.

  // Panels [depth, kPanelWidth], the last filled up to whole vectors with zeros.
  template <Index kLanes, Index kPanelWidth>
  JEBENA_INLINE void CopyToPanels(const Block &block, float *panels) const {
    const Index height = block.depth, whole = block.width / kPanelWidth * kPanelWidth;
    if (whole < block.width) std::fill_n(panels + whole * height, kPanelWidth * height, 0.0f);
    if (b.transposed) {
      for (Index j = 0; j < block.width; j += kPanelWidth)
        Transpose<kLanes>(At(b, block.k, block.col + j), b.stride,
                          std::min(kPanelWidth, block.width - j), height, panels + j * height,
                          kPanelWidth);
      return;
    }
    // Panels may lie a power of two apart, so each gets several lines while it is in the cache.
    constexpr Index kRun = 8;
    for (Index first = 0; first < height; first += kRun) {
      const Index end = std::min(first + kRun, height);
      for (Index j = 0; j < block.width; j += kPanelWidth) {
        for (Index k = first; k < end; ++k) {
          const float *from =
              static_cast<float *>(b.data) + (block.k + k) * b.stride + block.col + j;
          float *to = panels + j * height + k * kPanelWidth;
          if (j < whole) {
#pragma GCC unroll 4
            for (Index i = 0; i < kPanelWidth; i += kLanes) CopyVector<kLanes>(from + i, to + i);
          } else {
            std::copy_n(from, block.width - whole, to);
          }
        }
      }
    }
  }

  template <Index kLanes, Index kPanelWidth>
  JEBENA_INLINE void AddBlock(const Block &block, const Block &next, float *panels,
                              float *transposed_copy) const {
    CopyToPanels<kLanes, kPanelWidth>(block, panels);
    const Index m = c.num_rows, strip_rows = a.transposed ? kStripRows : kTileRows;
    const Index num_panels = DivideRoundingUp(block.width, kPanelWidth);
    const auto tiles_in = [&](Index rows) {
      return DivideRoundingUp(rows, kTileRows) * num_panels;
    };
    const auto strip_of = [&](const Block &which, Index first) {
      return Lookahead(a, first, which.k, std::min(strip_rows, m - first), which.depth);
    };
    // Prefetching the next block earlier would evict this one from the cache.
    const Index quiet_rows = std::max<Index>(m - kEarlyRows, 0);
    Lookahead next_a, next_b, nothing;
    if (next.depth > 0) next_b = {b, next.k, next.col, next.depth, next.width};
    const Index lines_per_tile = strip_of(block, 0).NumLines() / tiles_in(strip_rows) +
                                 next_b.NumLines() / tiles_in(m - quiet_rows);
    const Index steps_per_tile = std::min(1 + lines_per_tile / kLinesPerStep, 1 + block.depth / 16);
    next_b.SpreadOver(steps_per_tile * tiles_in(m - quiet_rows));
    Tile tile{};
    tile.c_stride = c.stride;
    tile.depth = block.depth;
    tile.accumulate = accumulate || block.k > 0;
    tile.next_a = &next_a;
    tile.terms_per_step = RoundUp(DivideRoundingUp(block.depth, steps_per_tile), 4);
    for (Index first = 0; first < m; first += strip_rows) {
      const Index end = std::min(first + strip_rows, m);
      if (end < m || next.depth > 0) next_a = end < m ? strip_of(block, end) : strip_of(next, 0);
      next_a.SpreadOver(steps_per_tile * tiles_in(end - first));
      const float *strip = At(a, first, block.k);
      tile.a_stride = a.stride;
      if (a.transposed) {
        tile.a_stride = TransposedStride(block.depth);
        Transpose<kLanes>(strip, a.stride, block.depth, end - first, transposed_copy,
                          tile.a_stride);
        strip = transposed_copy;
      }
      for (Index i = first; i < end; i += kTileRows) {
        tile.a = strip + (i - first) * tile.a_stride;
        tile.next_b = i >= quiet_rows ? &next_b : &nothing;
        tile.num_rows = std::min(kTileRows, end - i);
        for (Index j = 0; j < block.width; j += kPanelWidth) {
          tile.panel = panels + j * block.depth;
          tile.bias = bias != nullptr && block.k == 0 ? bias + block.col + j : nullptr;
          tile.c = static_cast<float *>(c.data) + i * c.stride + block.col + j;
          tile.num_cols = std::min(kPanelWidth, block.width - j);
          tile.Run<kLanes, kPanelWidth>();
        }
      }
    }
  }

  // An odd number of lines, so that the rows fall into different sets of the cache.
  static Index TransposedStride(Index depth) {
    return (DivideRoundingUp(depth, kLineFloats) | 1) * kLineFloats;
  }

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    // The largest tile that fits in the registers.
    constexpr Index kPanelWidth = kLanes * (kLanes == 16 ? 4 : 2);
    const Index k = a.num_cols, n = c.num_cols;
    const Index width = PartLength(n, kBlockFloats / depth, kPanelWidth);
    auto *panels = static_cast<float *>(ThreadScratch(
        (depth * width + kStripRows * TransposedStride(depth)) * Index{sizeof(float)}));
    // The inner loop over blocks is the one that comes back to the larger matrix, a or c.
    const Index num_depths = std::max<Index>(DivideRoundingUp(k, depth), 1),
                num_widths = DivideRoundingUp(n, width);
    const auto block_at = [&](Index index) {
      const Index first = depth * (k > n ? index / num_widths : index % num_depths),
                  col = width * (k > n ? index % num_widths : index / num_depths);
      return index < num_depths * num_widths
                 ? Block{first, std::min(depth, k - first), col, std::min(width, n - col)}
                 : Block{};
    };
    for (Index index = 0; index < num_depths * num_widths; ++index)
      AddBlock<kLanes, kPanelWidth>(block_at(index), block_at(index + 1), panels,
                                    panels + depth * width);
  }
};

struct TransposeInto {
  MatrixRef from, to;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    Transpose<kLanes>(At(from, 0, 0), from.stride, from.num_rows, from.num_cols, At(to, 0, 0),
                      to.stride);
  }
};

}  // namespace

Index TermsAtOnce(Index num_terms, bool a_is_transposed) {
  return PartLength(std::max<Index>(num_terms, 1), a_is_transposed ? 256 : 384, 16);
}

void MultiplyPart(const Gemm &product) {
  JEBENA_CHECK(product.c.type == ElementType::kFloat32);
  if (product.c.num_rows == 0 || product.c.num_cols == 0) return;
  if (product.IsInBfloat16()) return MultiplyInBfloat16(product);
  JEBENA_CHECK(product.a.type == ElementType::kFloat32 && product.b.type == ElementType::kFloat32);
  RunVectorized(Product{product, TermsAtOnce(product.a.num_cols, product.a.transposed)});
}

void MultiplyWhole(const Gemm &product) {
  const MatrixRef &a = product.a, &b = product.b, &c = product.c;
  constexpr Index kFewCols = 18;
  if (!a.transposed || b.transposed || c.num_cols > kFewCols || product.accumulate ||
      product.bias != nullptr || product.Flops() == 0 || product.IsInBfloat16())
    return MultiplyPart(product);

  // Transposing a would cost as much as the product, as for one head of attention: take c' = b' a',
  // in blocks so shallow that most of a is prefetched.
  thread_local std::vector<float> scratch;
  scratch.resize(std::max(Size(scratch), c.num_rows * c.num_cols));
  const MatrixRef transposed_copy{scratch.data(), c.type, c.num_cols, c.num_rows, c.num_rows};
  constexpr Index kShallowDepth = 32;
  RunVectorized(Product{{b.Transposed(), a.Transposed(), transposed_copy}, kShallowDepth});
  RunVectorized(TransposeInto{transposed_copy, c});
}

}  // namespace jebena
