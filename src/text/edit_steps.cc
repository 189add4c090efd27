#include "text/edit_steps.h"

#include <algorithm>
#include <array>

#include "base/index.h"

namespace jebena {
namespace {

using Bits = std::uint64_t;

// A band is the columns that are computed together. Its words keep the processor's units busy.
constexpr Index kWordBits = 64, kBandWords = 4, kBandWidth = kBandWords * kWordBits;
constexpr Index kTileSide = 16 * kBandWidth;

// Where D(h, r) - D(h, r - 1) is 1 and where it is -1, in a band of one row. This is row 0.
struct RowDifferences {
  std::array<Bits, kBandWords> plus{~Bits{0}, ~Bits{0}, ~Bits{0}, ~Bits{0}}, minus{};
};

// D(h, r) - D(h - 1, r) in one cell: bit 0 is set for 1, and bit 1 for -1.
using ColumnDifference = std::uint8_t;

// The cells of a word that are left by an insertion, and by a deletion.
struct WayBack {
  Bits insertion, deletion;
};

class EditTable {
 public:
  EditTable(const std::vector<std::int32_t> &reference, const std::vector<std::int32_t> &hypothesis,
            std::int32_t num_kinds, Ties ties)
      : reference_(reference),
        hypothesis_(hypothesis),
        ties_(ties),
        matches_(num_kinds),
        top_edges_(DivideRoundingUp(Size(hypothesis), kTileSide),
                   std::vector<RowDifferences>(DivideRoundingUp(Size(reference), kBandWidth))),
        left_edges_(DivideRoundingUp(Size(reference), kTileSide),
                    std::vector<ColumnDifference>(hypothesis.size(), 1)) {}

  std::vector<EditStep> Steps() {
    FindEdges();
    std::vector<EditStep> steps;
    Index h = Size(hypothesis_), r = Size(reference_);
    while (h > 0 && r > 0) CrossTile(&h, &r, &steps);
    steps.insert(steps.end(), h, EditStep::kInsertion);
    steps.insert(steps.end(), r, EditStep::kDeletion);
    std::reverse(steps.begin(), steps.end());
    return steps;
  }

 private:
  // Takes `row` down through the rows of hypothesis_[first, end), and `column`, which has an
  // element for each, across the band. Calls visit(row - first, word, the word's WayBack).
  template <class Visit>
  RowDifferences Sweep(Index band, Index first, Index end, RowDifferences row,
                       ColumnDifference *column, const Visit &visit) {
    const Index left = band * kBandWidth, width = std::min(kBandWidth, Size(reference_) - left);
    for (Index i = 0; i < width; ++i)
      matches_[reference_[left + i]][i / kWordBits] |= Bits{1} << i % kWordBits;
    const std::int32_t *items = hypothesis_.data() + first;
    const auto *matches = matches_.data();
    for (Index i = 0; i < end - first; ++i) {
      Bits carry_plus = column[i] & 1, carry_minus = column[i] >> 1;
#pragma GCC unroll 4
      for (Index w = 0; w < kBandWords; ++w) {
        const Bits match = matches[items[i]][w], plus = row.plus[w], minus = row.minus[w];
        // Where D(h, r) = D(h - 1, r - 1). The addition spreads that along runs of `plus`.
        const Bits seeds = match | carry_minus;
        const Bits level = (((seeds & plus) + plus) ^ plus) | seeds | minus;
        const Bits down_plus = minus | ~(level | plus), down_minus = plus & level;
        const Bits left_plus = down_plus << 1 | carry_plus;
        const Bits left_minus = down_minus << 1 | carry_minus;
        carry_plus = down_plus >> (kWordBits - 1);
        carry_minus = down_minus >> (kWordBits - 1);
        row.plus[w] = left_minus | ~(level | left_plus);
        row.minus[w] = left_plus & level;
        const Bits not_diagonal = level & ~match;
        visit(i, w,
              ties_ == Ties::kAsComputeWer
                  ? WayBack{down_plus, row.plus[w] & ~down_plus}
                  : WayBack{not_diagonal & ~row.plus[w], not_diagonal & row.plus[w]});
      }
      column[i] = static_cast<ColumnDifference>(carry_plus | carry_minus << 1);
    }
    for (Index i = 0; i < width; ++i) matches_[reference_[left + i]] = {};
    return row;
  }

  void FindEdges() {
    if (Size(reference_) <= kTileSide && Size(hypothesis_) <= kTileSide) return;
    std::vector<ColumnDifference> column(hypothesis_.size(), 1);
    for (Index left = 0; left < Size(reference_); left += kBandWidth) {
      if (left % kTileSide == 0) left_edges_[left / kTileSide] = column;
      RowDifferences row;
      for (Index top = 0; top < Size(hypothesis_); top += kTileSide) {
        top_edges_[top / kTileSide][left / kBandWidth] = row;
        row = Sweep(left / kBandWidth, top, std::min(top + kTileSide, Size(hypothesis_)), row,
                    &column[top], [](Index, Index, const WayBack &) {});
      }
    }
  }

  // Walks back from the cell (h, r) to the edge of its tile.
  void CrossTile(Index *h, Index *r, std::vector<EditStep> *steps) {
    const Index top = (*h - 1) / kTileSide * kTileSide, left = (*r - 1) / kTileSide * kTileSide;
    const Index height = *h - top, num_bands = DivideRoundingUp(*r - left, kBandWidth);
    const auto way_back = [&](Index band, Index row, Index word) -> WayBack & {
      return ways_back_[(band * height + row) * kBandWords + word];
    };
    ways_back_.resize(std::max(Size(ways_back_), num_bands * height * kBandWords));
    const auto edge = left_edges_[left / kTileSide].begin();
    std::vector<ColumnDifference> column(edge + top, edge + *h);
    for (Index b = 0; b < num_bands; ++b) {
      const Index band = left / kBandWidth + b;
      Sweep(band, top, *h, top_edges_[top / kTileSide][band], column.data(),
            [&](Index row, Index word, const WayBack &way) { way_back(b, row, word) = way; });
    }
    while (*h > top && *r > left) {
      const Index at = *r - 1 - left;
      const WayBack &way = way_back(at / kBandWidth, *h - 1 - top, at % kBandWidth / kWordBits);
      const Bits bit = Bits{1} << at % kWordBits;
      steps->push_back((way.insertion & bit) != 0  ? EditStep::kInsertion
                       : (way.deletion & bit) != 0 ? EditStep::kDeletion
                                                   : EditStep::kDiagonal);
      if (steps->back() != EditStep::kDeletion) --*h;
      if (steps->back() != EditStep::kInsertion) --*r;
    }
  }

  const std::vector<std::int32_t> &reference_, &hypothesis_;
  Ties ties_;
  std::vector<std::array<Bits, kBandWords>> matches_;      // By item: where the band has it.
  std::vector<std::vector<RowDifferences>> top_edges_;     // [rows of tiles, bands]
  std::vector<std::vector<ColumnDifference>> left_edges_;  // [columns of tiles, hypothesis]
  std::vector<WayBack> ways_back_;                         // Of the tile in hand.
};

}  // namespace

std::vector<EditStep> FindEditSteps(const std::vector<std::int32_t> &reference,
                                    const std::vector<std::int32_t> &hypothesis,
                                    std::int32_t num_kinds, Ties ties) {
  return EditTable(reference, hypothesis, num_kinds, ties).Steps();
}

}  // namespace jebena
