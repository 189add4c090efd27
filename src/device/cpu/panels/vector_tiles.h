#pragma once

#include <algorithm>

#include "device/cpu/panels/panel_product.h"

namespace jebena {

// A PanelProduct in tiles of sums that stay in vector registers. `Dots` is one of dots.h.
template <class Dots>
class VectorTiles {
 public:
  JEBENA_INLINE static void Multiply(const PanelProduct &product) {
    alignas(64) std::uint32_t sums[kMaxPanelRows * kCols];
    const PackedRows rows = product.rows;
    for (Index first = 0; first < product.num_panels; first += kPanels) {
      const Strip strip{first, std::min(kPanels, product.num_panels - first)};
      VectorTiles tiles{rows, product.ahead(strip)};
      for (Index p = 0; p < kPanels; ++p)  // The last panel stands in for those past it.
        tiles.panels_[p] = product.Panel(first + std::min(p, strip.num_panels - 1));
      tiles.ahead_.SpreadOver(DivideRoundingUp(rows.num_rows, Dots::kRows) * rows.NumChunks());
      tiles.template ComputeFrom<Dots::kRows>(0, sums);
      product.finish(strip, sums, kCols);
    }
  }

 private:
  static constexpr Index kLanes = Dots::kLanes, kVectors = Dots::kVectors;
  static constexpr Index kCols = kVectors * kLanes, kPanels = kCols / kPanelCols;
  static_assert(kPanels >= 1 && kPanels <= kMaxStripPanels);

  VectorTiles(const PackedRows &rows, const Lookahead &ahead) : rows_(rows), ahead_(ahead) {}

  // The rows that are left go in ever smaller tiles.
  template <Index kRows>
  JEBENA_INLINE void ComputeFrom(Index row, std::uint32_t *sums) {
    for (; row + kRows <= rows_.num_rows; row += kRows) ComputeTile<kRows>(row, sums + row * kCols);
    if constexpr (kRows > 1) ComputeFrom<(kRows > 4 ? 4 : kRows / 2)>(row, sums);
  }

  template <Index kRows>
  JEBENA_INLINE void ComputeTile(Index row, std::uint32_t *to) {
    typename Dots::Sums sums[kRows][kVectors] = {};
    for (Index chunk = 0; chunk < rows_.NumChunks(); ++chunk) {
      ahead_.Step();
      const std::uint32_t *x = rows_.Line(row, chunk);
      const Index first = chunk * kLineWords, count = std::min(kLineWords, rows_.num_words - first);
#pragma GCC unroll 1
      for (Index k = 0; k < count; k += Dots::kWords) {
#pragma GCC unroll 12
        for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
          for (Index v = 0; v < kVectors; ++v) {
            const Index col = v * kLanes;
            Dots::Add(x + r * kLineWords + k,
                      panels_[col / kPanelCols] + (first + k) * kPanelCols + col % kPanelCols,
                      &sums[r][v]);
          }
        }
      }
    }
#pragma GCC unroll 12
    for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (Index v = 0; v < kVectors; ++v) StoreVector(sums[r][v], to + r * kCols + v * kLanes);
    }
  }

  const PackedRows rows_;
  Lookahead ahead_;
  const std::uint32_t *panels_[kPanels] = {};
};

}  // namespace jebena
