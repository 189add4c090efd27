#include "nn/ops/cpu_attention/head_scores.h"

#include <utility>

namespace jebena {
namespace {

constexpr Index kExtraOffsets = kPanelQueries - 1;

}  // namespace

void QueryBlock::LoadRows(const QueryPanel &queries, FloatRows frames, Index first, Index width,
                          const float *scales, const float *bias) const {
  CopyScaledRows(frames.From(queries.first_frame), queries.num_queries, width, rows.From(0, first),
                 scales, bias);
  std::fill(rows.Row(queries.num_queries), rows.Row(kPanelQueries), 0.0f);
}

void QueryBlock::Load(const QueryPanel &queries, FloatRows frames, Index width, const float *scales,
                      const float *bias) const {
  LoadRows(queries, frames, 0, width, scales, bias);
  RowsToPanel(rows, width, panel);
}

ScoreFactors::ScoreFactors(const PanelLayout &layout, FloatRows all_keys,
                           const OffsetTable &offsets, const HeadSizes &head_sizes)
    : panels(layout),
      keys(all_keys),
      table(FloatRowsOf(offsets.values)),
      zero_offset(offsets.zero_offset),
      sizes{head_sizes.num_heads, head_sizes.query_dim,
            offsets.values ? head_sizes.position_dim : 0} {
  JEBENA_CHECK(!offsets.values ||
               (table.stride == sizes.num_heads * sizes.position_dim &&
                zero_offset + 1 >= layout.Keys().MaxLength() &&
                offsets.values.NumRows() >= zero_offset + layout.Queries().MaxLength()));
}

HeadScores::HeadScores(const ScoreFactors &factors, ScratchArena *arena)
    : factors_(factors),
      max_keys_(factors.panels.Keys().MaxLength()),
      queries_(factors.sizes.query_dim, arena),
      position_queries_(factors.sizes.position_dim, arena),
      keys_(arena->Factor(max_keys_, factors.sizes.query_dim)),
      offsets_(arena->Factor(kExtraOffsets + 2 * max_keys_, factors.sizes.position_dim)),
      by_offset_(arena->Panel(kExtraOffsets + max_keys_)),
      scores_(arena->Panel(max_keys_)) {}

void HeadScores::Begin(Index utterance, Index head) {
  const Layout &keys = factors_.panels.Keys();
  const Index dim = factors_.sizes.query_dim, position_dim = factors_.sizes.position_dim;
  num_keys_ = keys.Length(utterance);
  CopyScaledRows(factors_.keys.From(keys.Begin(utterance), head * dim), num_keys_, dim, keys_);
  if (position_dim == 0) return;
  std::fill(offsets_.data, offsets_.Row(kExtraOffsets), 0.0f);
  CopyScaledRows(factors_.table.From(factors_.zero_offset + 1 - num_keys_, head * position_dim),
                 num_keys_ - 1 + factors_.panels.Queries().Length(utterance), position_dim,
                 offsets_.From(kExtraOffsets));
}

Index HeadScores::FirstOffset(const QueryPanel &panel) const {
  return num_keys_ - 1 + panel.first_key - panel.position;
}

HeadProduct HeadScores::WithKeys(const QueryPanel &panel) const {
  return {keys_.From(panel.first_key), panel.num_keys, factors_.sizes.query_dim};
}

HeadProduct HeadScores::WithOffsets(const QueryPanel &panel) const {
  return {offsets_.From(FirstOffset(panel)), kExtraOffsets + panel.num_keys,
          factors_.sizes.position_dim};
}

float *HeadScores::Compute(const QueryPanel &panel, const float *upcoming) const {
  const bool has_positions = factors_.sizes.position_dim > 0;
  if (has_positions) {
    WithOffsets(panel).Scores(position_queries_.panel, /*accumulate=*/false, by_offset_);
    OffsetsToKeys(by_offset_, panel.num_keys, scores_);
  }
  WithKeys(panel).Scores(queries_.panel, has_positions, scores_, upcoming);
  return scores_;
}

OffsetGradients::OffsetGradients(const Layout &frames, OffsetTable table)
    : frames_(frames), table_(std::move(table)) {
  if (table_.values.Grad())
    shares_ = Tensor::Empty(frames.GetDevice(), {2 * frames.NumFrames(), table_.values.NumCols()});
}

FloatRows OffsetGradients::Of(Index utterance) const {
  return shares_ ? FloatRowsOf(shares_).From(2 * frames_.Begin(utterance)) : FloatRows{};
}

void OffsetGradients::AddUp() const {
  if (!shares_) return;
  Tensor sum = table_.values.Grad().NewTerm();
  const FloatRows sums = FloatRowsOf(sum);
  const auto add_rows = [&](Index begin, Index end) {
    std::fill(sums.Row(begin), sums.Row(end), 0.0f);
    for (Index u = 0; u < frames_.NumUtterances(); ++u) {
      const Index lowest = table_.zero_offset + 1 - frames_.Length(u);
      const Index first = std::max(begin, lowest);
      const Index count = std::min(end, table_.zero_offset + frames_.Length(u)) - first;
      if (count <= 0) continue;
      const float *share = Of(u).Row(first - lowest);
      float *to = sums.Row(first);
#pragma omp simd
      for (Index i = 0; i < count * sums.stride; ++i) to[i] += share[i];
    }
  };
  if (sum.GetDevice().IsHost()) ParallelFor(sum.NumRows(), 1 + 4096 / sums.stride, add_rows);
  table_.values.Grad().Add(std::move(sum));
}

HeadScoreGradients::HeadScoreGradients(const HeadScores &scores, ScratchArena *arena)
    : scores_(scores),
      sizes_(scores.factors_.sizes),
      d_queries_(arena->Panel(sizes_.query_dim)),
      d_position_queries_(arena->Panel(sizes_.position_dim)),
      d_keys_(arena->Sums(scores.max_keys_, sizes_.query_dim), sizes_.query_dim),
      d_offsets_(arena->Sums(kExtraOffsets + 2 * scores.max_keys_, sizes_.position_dim),
                 sizes_.position_dim) {}

void HeadScoreGradients::Begin() const {
  d_keys_.Clear(scores_.num_keys_);
  d_offsets_.Clear(kExtraOffsets + 2 * scores_.num_keys_);
}

void HeadScoreGradients::Add(const QueryPanel &panel, float *d_scores) const {
  scores_.WithKeys(panel).WeightedSums(d_scores, d_queries_);
  d_keys_.Add(panel.first_key, panel.num_keys, d_scores, scores_.queries_.rows);
  if (sizes_.position_dim == 0) return;
  float *by_offset = scores_.by_offset_;
  KeysToOffsets(d_scores, panel.num_keys, by_offset);
  scores_.WithOffsets(panel).WeightedSums(by_offset, d_position_queries_);
  d_offsets_.Add(scores_.FirstOffset(panel), kExtraOffsets + panel.num_keys, by_offset,
                 scores_.position_queries_.rows);
}

void HeadScoreGradients::End(Index utterance, Index head, FloatRows d_keys,
                             const OffsetGradients &d_table) const {
  const Index first_frame = scores_.factors_.panels.Keys().Begin(utterance);
  d_keys_.CopyTo(0, scores_.num_keys_, d_keys.From(first_frame, head * sizes_.query_dim));
  if (const FloatRows share = d_table.Of(utterance); share.data != nullptr)
    d_offsets_.CopyTo(kExtraOffsets, 2 * scores_.num_keys_ - 1,
                      share.From(0, head * sizes_.position_dim));
}

}  // namespace jebena
