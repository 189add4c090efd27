#pragma once

#include "nn/ops/attention_weights.h"
#include "nn/ops/cpu_attention/panel_layout.h"

namespace jebena {

// Some channels of a panel's queries, both as rows and as a panel. Missing queries are zeros.
struct QueryBlock {
  QueryBlock(Index max_width, ScratchArena *arena)
      : rows(arena->Padded(kPanelQueries, max_width)), panel(arena->Panel(max_width)) {}

  // Sets the rows, from channel `first` on, as CopyScaledRows does. `frames` has the whole batch.
  void LoadRows(const QueryPanel &queries, FloatRows frames, Index first, Index width,
                const float *scales = nullptr, const float *bias = nullptr) const;
  // Sets both forms.
  void Load(const QueryPanel &queries, FloatRows frames, Index width, const float *scales = nullptr,
            const float *bias = nullptr) const;

  FloatRows rows;
  float *panel;
};

// What the scores Q(i).K(j) + P(i).R(j - i) need beside the queries. Channels are cut into heads.
struct ScoreFactors {
  ScoreFactors(const PanelLayout &layout, FloatRows all_keys, const OffsetTable &offsets,
               const HeadSizes &head_sizes);

  const PanelLayout &panels;
  FloatRows keys, table;
  Index zero_offset;
  HeadSizes sizes;  // Without a table, position_dim is 0.
};

// The scores of one utterance and head, a panel at a time. The positional term is a product with
// the offsets that the panel has, which are only 15 more than its keys.
class HeadScores {
 public:
  HeadScores(const ScoreFactors &factors, ScratchArena *arena);

  void Begin(Index utterance, Index head);
  // Q and P, which the caller loads for each panel.
  const QueryBlock &Queries() const { return queries_; }
  const QueryBlock &PositionQueries() const { return position_queries_; }
  // The scores, not masked, in a panel that lasts until the next call. `upcoming` is as for
  // HeadProduct::Scores.
  float *Compute(const QueryPanel &panel, const float *upcoming = nullptr) const;

 private:
  friend class HeadScoreGradients;

  // The row of offsets_ at which those of the panel begin.
  Index FirstOffset(const QueryPanel &panel) const;
  HeadProduct WithKeys(const QueryPanel &panel) const;
  HeadProduct WithOffsets(const QueryPanel &panel) const;

  const ScoreFactors &factors_;
  Index max_keys_, num_keys_ = 0;
  QueryBlock queries_, position_queries_;
  // Copies, since rows that lie whole frames apart are slow to read. The offsets go from
  // 1 - num_keys_ up, after 15 rows of zeros for the missing queries of a last panel.
  FloatRows keys_, offsets_;
  float *by_offset_, *scores_;
};

// Each utterance's share of the gradient of an OffsetTable.
class OffsetGradients {
 public:
  OffsetGradients(const Layout &frames, OffsetTable table);

  // From the offset 1 - length on. Null if the table takes no gradient.
  FloatRows Of(Index utterance) const;
  // Adds them to the table's gradient, in a fixed order.
  void AddUp() const;

 private:
  Layout frames_;
  OffsetTable table_;
  Tensor shares_;
};

// The backward pass of a HeadScores whose keys are its queries.
class HeadScoreGradients {
 public:
  HeadScoreGradients(const HeadScores &scores, ScratchArena *arena);

  // After HeadScores::Begin.
  void Begin() const;
  // With the panel's queries loaded. It sets the two panels below, and changes the spare rows of
  // `d_scores`.
  void Add(const QueryPanel &panel, float *d_scores) const;
  float *OfQueries() const { return d_queries_; }
  float *OfPositionQueries() const { return d_position_queries_; }
  // Writes the sums over all panels. `d_keys` has the whole batch and all heads.
  void End(Index utterance, Index head, FloatRows d_keys, const OffsetGradients &d_table) const;

 private:
  const HeadScores &scores_;
  const HeadSizes &sizes_;
  float *d_queries_, *d_position_queries_;
  KeySums d_keys_, d_offsets_;
};

}  // namespace jebena
