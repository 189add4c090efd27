#pragma once

#include <algorithm>

#include "device/cpu/panels/panel_product.h"

namespace jebena {

// A PanelProduct in tiles of sums that stay in vector registers. `Dots` is one of dots.h.
template <class Dots>
class VectorTiles {
 public:
  JEBENA_INLINE static void Multiply(const PanelProduct &product) {
    product.ForEachStrip(kPanels, VectorTiles(product));
  }

  JEBENA_INLINE void operator()(const Strip &strip, Lookahead ahead, std::uint32_t *sums) const {
    const std::uint32_t *panels[kPanels];
    for (Index p = 0; p < kPanels; ++p)  // The last panel stands in for those past it.
      panels[p] = product_.Panel(strip.first_panel + std::min(p, strip.num_panels - 1));
    ahead.SpreadOver(DivideRoundingUp(rows_.num_rows, Dots::kRows) * rows_.NumChunks());
    ComputeFrom<Dots::kRows>(0, panels, &ahead, sums);
  }

 private:
  static constexpr Index kLanes = Dots::kLanes, kVectors = Dots::kVectors;
  static constexpr Index kPanels = kVectors * kLanes / kPanelCols;
  static_assert(kGroupPanels % kPanels == 0);

  explicit VectorTiles(const PanelProduct &product) : product_(product), rows_(product.rows) {}

  // The rows that are left go in ever smaller tiles.
  template <Index kRows>
  JEBENA_INLINE void ComputeFrom(Index row, const std::uint32_t *const *panels, Lookahead *ahead,
                                 std::uint32_t *sums) const {
    for (; row + kRows <= rows_.num_rows; row += kRows)
      ComputeTile<kRows>(row, panels, ahead, sums + row * kSumsStride);
    if constexpr (kRows > 1) ComputeFrom<(kRows > 4 ? 4 : kRows / 2)>(row, panels, ahead, sums);
  }

  template <Index kRows>
  JEBENA_INLINE void ComputeTile(Index row, const std::uint32_t *const *panels, Lookahead *ahead,
                                 std::uint32_t *to) const {
    typename Dots::Sums sums[kRows][kVectors] = {};
    for (Index chunk = 0; chunk < rows_.NumChunks(); ++chunk) {
      ahead->Step();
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
                      panels[col / kPanelCols] + (first + k) * kPanelCols + col % kPanelCols,
                      &sums[r][v]);
          }
        }
      }
    }
#pragma GCC unroll 12
    for (Index r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (Index v = 0; v < kVectors; ++v)
        StoreVector(sums[r][v], to + r * kSumsStride + v * kLanes);
    }
  }

  const PanelProduct &product_;
  const PackedRows rows_;
};

}  // namespace jebena
