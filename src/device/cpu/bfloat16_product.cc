#include "device/cpu/bfloat16_product.h"

#include <algorithm>

#include "device/cpu/cpu_product.h"
#include "device/cpu/panels/pack_bfloat16.h"
#include "device/cpu/thread_scratch.h"

namespace jebena {
namespace {

// A block of each factor stays in the second-level cache, which has 1 MB or more on every processor
// with instructions for bfloat16.
constexpr Index kBlockTerms = 512, kBlockRows = 96, kPanelBlockBytes = 448 * 1024;

struct AddStripToResult {
  const float *sums;
  MatrixRef c;  // The strip's part.
  const float *bias;
  bool accumulate;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    const AddStripToResult own = *this;  // So that no store can change it.
    for (Index i = 0; i < own.c.num_rows; ++i) {
      const float *from = own.sums + i * kSumsStride;
      float *to = static_cast<float *>(own.c.data) + i * own.c.stride;
      const auto add = [&](Index j, auto &sum, auto &term) {
        LoadVector(from + j, &sum);
        for (const float *other :
             {own.bias, own.accumulate ? to : static_cast<const float *>(nullptr)}) {
          if (other == nullptr) continue;
          LoadVector(other + j, &term);
          sum += term;
        }
        StoreVector(sum, to + j);
      };
      Index j = 0;
      for (typename Vectors<kLanes>::Floats sum, term; j + kLanes <= own.c.num_cols; j += kLanes)
        add(j, sum, term);
      for (float sum = 0, term = 0; j < own.c.num_cols; ++j) add(j, sum, term);
    }
  }
};

// For a block of b that is small enough.
void MultiplyBlockInBfloat16(const Gemm &block, const PanelKernel &kernel) {
  const Index m = block.c.num_rows, n = block.c.num_cols, k = block.a.num_cols;
  PanelProduct product{};
  product.num_panels = DivideRoundingUp(n, kPanelCols);
  product.words_per_panel = Bfloat16WordsPerPanel(k);
  product.rows = {nullptr, kBlockRows, DivideRoundingUp(k, 2)};
  const Index panel_words = product.num_panels * product.words_per_panel * kPanelCols;
  auto *panels =
      static_cast<std::uint32_t *>(ThreadScratch(4 * panel_words + product.rows.NumBytes()));
  PackBfloat16Panels(block.b, panels);
  product.panels = panels;
  product.rows.words = panels + panel_words;

  Index row = 0;
  const auto part_of_c = [&](Index first_panel, Index num_panels) {
    const Index col = std::min(first_panel * kPanelCols, n);
    return block.c.Rows(row, product.rows.num_rows)
        .Cols(col, std::min(num_panels * kPanelCols, n - col));
  };
  // Each strip fetches its share of the next rows of a.
  product.ahead = [&](const Strip &strip) {
    const Index next = row + product.rows.num_rows, count = std::min(kBlockRows, m - next);
    if (count == 0 || k == 0) return Lookahead();
    const Index length = block.a.transposed ? k : count;
    const Index begin = length * strip.first_panel / product.num_panels;
    const Index end = length * (strip.first_panel + strip.num_panels) / product.num_panels;
    return block.a.transposed ? Lookahead(block.a, next, begin, count, end - begin)
                              : Lookahead(block.a, next + begin, 0, end - begin, k);
  };
  product.finish = [&](const Strip &strip, const void *sums) {
    RunVectorized(AddStripToResult{
        static_cast<const float *>(sums), part_of_c(strip.first_panel, strip.num_panels),
        block.bias != nullptr ? block.bias + strip.first_panel * kPanelCols : nullptr,
        block.accumulate});
  };
  for (; row < m; row += kBlockRows) {
    product.rows.num_rows = std::min(kBlockRows, m - row);
    PackBfloat16Rows(block.a.Rows(row, product.rows.num_rows), product.rows);
    kernel.multiply(product);
  }
}

}  // namespace

void MultiplyInBfloat16(const Gemm &product) {
  const Index n = product.c.num_cols, k = product.a.num_cols;
  const Index depth = PartLength(std::max<Index>(k, 1), kBlockTerms, kBfloat16ChunkTerms);
  const Index width = PartLength(n, kPanelBlockBytes / 2 / depth, kGroupPanels * kPanelCols);
  for (Index col = 0; col < n; col += width) {
    for (Index first = 0; first == 0 || first < k; first += depth) {
      const Index num_cols = std::min(width, n - col), num_terms = std::min(depth, k - first);
      MultiplyBlockInBfloat16(
          {product.a.Cols(first, num_terms), product.b.Rows(first, num_terms).Cols(col, num_cols),
           product.c.Cols(col, num_cols), product.accumulate || first > 0,
           product.bias != nullptr && first == 0 ? product.bias + col : nullptr},
          Bfloat16Kernels().front());
    }
  }
}

}  // namespace jebena
