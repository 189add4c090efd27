#include "nn/ops/cpu_attention/panel_layout.h"

#include "tensor/tape.h"

namespace jebena {
namespace {

struct VisibleKeys {
  VisibleKeys(const Chunking &mask, Index position, Index num_keys) {
    const Index chunk = position - position % mask.size;
    begin = std::max<Index>(chunk - mask.LeftFrames(), 0);
    end = std::min(chunk + mask.size, num_keys);
  }

  Index begin, end;
};

}  // namespace

float *ScratchArena::Take(Index before, Index count) {
  const Index first = used_ + before;
  used_ = RoundUp(first + count, kPanelQueries);
  return memory_ != nullptr ? memory_ + first : nullptr;
}

float *ScratchArena::Panel(Index num_rows) {
  return Take(kSpareRows * kPanelQueries, (num_rows + kSpareRows) * kPanelQueries);
}

FloatRows ScratchArena::Factor(Index num_rows, Index width) {
  // Rows a power of two apart would push each other out of the cache.
  const Index stride = width % 64 == 0 ? width + 8 : width;
  return {Take(0, (num_rows + kSpareRows) * stride), stride};
}

FloatRows ScratchArena::Padded(Index num_rows, Index width) {
  const Index stride = RoundUp(width, kPanelQueries);
  return {Take(0, num_rows * stride), stride};
}

PanelLayout::PanelLayout(const AttentionLayout &layout) : layout_(layout) {
  for (Index u = 0; u < Queries().NumUtterances(); ++u) {
    const Index num_queries = Queries().Length(u), num_keys = Keys().Length(u);
    JEBENA_CHECK(num_keys >= num_queries);
    Index num_rows = 0;
    for (Index first = 0; first < num_queries; first += kPanelQueries) {
      const Index count = std::min(kPanelQueries, num_queries - first);
      const Index position = num_keys - num_queries + first;
      const Index begin = VisibleKeys(layout.Mask(), position, num_keys).begin;
      const Index end = VisibleKeys(layout.Mask(), position + count - 1, num_keys).end;
      panels_.push_back(
          {u, Queries().Begin(u) + first, count, position, begin, end - begin, num_rows});
      num_rows += 1 + end - begin;
      num_unmasked_rows_ += 1 + num_keys;
    }
    first_panels_.push_back(Size(panels_));
    first_rows_.push_back(first_rows_.back() + num_rows);
    num_pairs_ += static_cast<double>(num_queries) * num_keys;
  }
}

Tensor PanelLayout::AllocateWeights(Index num_heads) const {
  // Each step of training draws its own mask, but its memory must follow from the shapes alone.
  const Index num_rows = Tape::IsRecording() ? num_unmasked_rows_ : first_rows_.back();
  return Tensor::Empty(Queries().GetDevice(), {num_heads * num_rows + kSpareRows, kPanelQueries});
}

Index PanelLayout::WeightsOffset(const QueryPanel &panel, Index num_heads, Index head) const {
  const Index first = first_rows_[panel.utterance], size = first_rows_[panel.utterance + 1] - first;
  return (first * num_heads + head * size + panel.first_row) * kPanelQueries;
}

void PanelLayout::Mask(const QueryPanel &panel, float *scores) const {
  if (!layout_.Mask().IsLimited()) return;
  for (Index q = 0; q < panel.num_queries; ++q) {
    const VisibleKeys visible(layout_.Mask(), panel.position + q, Keys().Length(panel.utterance));
    const auto hide = [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) scores[j * kPanelQueries + q] = -1e30f;
    };
    hide(0, visible.begin - panel.first_key);
    hide(visible.end - panel.first_key, panel.num_keys);
  }
}

}  // namespace jebena
