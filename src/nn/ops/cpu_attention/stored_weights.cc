#include "nn/ops/cpu_attention/stored_weights.h"

#include <cmath>
#include <utility>

#include "device/profile.h"
#include "nn/ops/cpu_attention/head_scores.h"
#include "tensor/tape.h"

namespace jebena {

struct WeightUses {
  struct Use {
    Tensor values, y, dy;
    Index num_heads;

    Index HeadWidth() const { return values.NumCols() / num_heads; }
  };

  Tensor token;  // Has no elements. On the tape, its gradient stands for that of the weights.
  std::vector<Use> uses;
};

namespace {

struct WeightPanels {
  explicit WeightPanels(const AttentionWeights &weights)
      : panels(weights.layout), data(weights.values.Data()), num_heads(weights.num_heads) {}

  float *Scales(const QueryPanel &panel, Index head) const {
    return data + panels.WeightsOffset(panel, num_heads, head);
  }
  float *Powers(const QueryPanel &panel, Index head) const {
    return Scales(panel, head) + kPanelQueries;
  }

  PanelLayout panels;
  float *data;
  Index num_heads;
};

// The blocks of a projection, or of its gradient.
struct ProjectionBlocks {
  ProjectionBlocks(const Tensor &projection, const HeadSizes &sizes)
      : queries(FloatRowsOf(projection)),
        keys(queries.From(0, sizes.num_heads * sizes.query_dim)),
        position_queries(keys.From(0, sizes.num_heads * sizes.query_dim)) {}

  FloatRows queries, keys, position_queries;
};

struct WeightsJob {
  const WeightPanels &weights;
  ProjectionBlocks projection;
  ScoreFactors factors;

  void LoadQueries(const QueryPanel &panel, Index head, const HeadScores &scores) const {
    const Index dim = factors.sizes.query_dim, position_dim = factors.sizes.position_dim;
    scores.Queries().Load(panel, projection.queries.From(0, head * dim), dim);
    scores.PositionQueries().Load(panel, projection.position_queries.From(0, head * position_dim),
                                  position_dim);
  }
};

class WeightsWorker {
 public:
  WeightsWorker(const WeightsJob &job, ScratchArena *arena)
      : job_(job), scores_(job.factors, arena) {}

  void Begin(Index utterance, Index head) {
    head_ = head;
    scores_.Begin(utterance, head);
  }

  void Run(const QueryPanel &panel) const {
    job_.LoadQueries(panel, head_, scores_);
    float *powers = job_.weights.Powers(panel, head_), *scores = scores_.Compute(panel, powers);
    job_.weights.panels.Mask(panel, scores);
    PanelSoftmax(scores, panel.num_keys, powers, job_.weights.Scales(panel, head_));
  }

 private:
  const WeightsJob &job_;
  HeadScores scores_;
  Index head_ = 0;
};

struct WeightsBackwardJob : WeightsJob {
  const std::vector<WeightUses::Use> &uses;
  bool penalises;
  ProjectionBlocks d_projection;
  const OffsetGradients &d_table;

  // The first head is in every use.
  Index MaxWidth() const {
    Index width = 0;
    for (const WeightUses::Use &use : uses) width += use.HeadWidth();
    return width;
  }
};

// With the uses' channels side by side, dS(i, j) = W(i, j) (dy(i).values(j) - dy(i).y(i)).
class WeightsBackwardWorker {
 public:
  WeightsBackwardWorker(const WeightsBackwardJob &job, ScratchArena *arena)
      : job_(job),
        frames_(job.weights.panels.Keys()),
        scores_(job.factors, arena),
        gradients_(scores_, arena),
        dy_(job.MaxWidth(), arena),
        values_(arena->Factor(frames_.MaxLength(), job.MaxWidth())),
        d_scores_(arena->Panel(frames_.MaxLength())) {}

  void Begin(Index utterance, Index head) {
    utterance_ = utterance;
    head_ = head;
    scores_.Begin(utterance, head);
    gradients_.Begin();
    ForEachUse([&](const WeightUses::Use &use, Index first, Index width) {
      CopyScaledRows(FloatRowsOf(use.values).From(frames_.Begin(utterance), head * width),
                     frames_.Length(utterance), width, values_.From(0, first));
    });
  }

  void Run(QueryPanel panel) const {
    float means[kPanelQueries] = {};
    const Index all_width = ForEachUse([&](const WeightUses::Use &use, Index first, Index width) {
      dy_.LoadRows(panel, FloatRowsOf(use.dy).From(0, head_ * width), first, width,
                   job_.weights.Scales(panel, head_));
      AddRowProducts(dy_.rows.From(0, first),
                     FloatRowsOf(use.y).From(panel.first_frame, head_ * width), panel.num_queries,
                     width, means);
    });
    RowsToPanel(dy_.rows, all_width, dy_.panel);
    HeadProduct{values_.From(panel.first_key), panel.num_keys, all_width}.ScoreGradients(
        dy_.panel, means, job_.weights.Powers(panel, head_), DScores(panel.first_key));
    job_.LoadQueries(panel, head_, scores_);
    if (job_.penalises) AddPenalties(&panel);
    gradients_.Add(panel, DScores(panel.first_key));
    const Index dim = job_.factors.sizes.query_dim, position_dim = job_.factors.sizes.position_dim;
    PanelToRows(gradients_.OfQueries(), dim, nullptr, panel.num_queries,
                job_.d_projection.queries.From(panel.first_frame, head_ * dim));
    PanelToRows(gradients_.OfPositionQueries(), position_dim, nullptr, panel.num_queries,
                job_.d_projection.position_queries.From(panel.first_frame, head_ * position_dim));
  }

  void End() const { gradients_.End(utterance_, head_, job_.d_projection.keys, job_.d_table); }

 private:
  float *DScores(Index key) const { return d_scores_ + key * kPanelQueries; }

  // Calls body(use, first channel, width) for the uses of this head. Gives their total width.
  template <class Body>
  Index ForEachUse(const Body &body) const {
    Index first = 0;
    for (const WeightUses::Use &use : job_.uses) {
      if (head_ >= use.num_heads) continue;
      body(use, first, use.HeadWidth());
      first += use.HeadWidth();
    }
    return first;
  }

  // Masked scores are penalised too, so the panel is widened to all keys.
  void AddPenalties(QueryPanel *panel) const {
    const Index num_keys = frames_.Length(utterance_);
    std::fill(DScores(0), DScores(panel->first_key), 0.0f);
    std::fill(DScores(panel->first_key + panel->num_keys), DScores(num_keys), 0.0f);
    panel->first_key = 0;
    panel->num_keys = num_keys;
    const float *scores = scores_.Compute(*panel);
    float *d_scores = d_scores_;
#pragma omp simd
    for (Index i = 0; i < num_keys * kPanelQueries; ++i)
      d_scores[i] +=
          std::fabs(scores[i]) > kLargeScore ? std::copysign(kScorePenalty, scores[i]) : 0.0f;
  }

  const WeightsBackwardJob &job_;
  const Layout &frames_;
  HeadScores scores_;
  HeadScoreGradients gradients_;
  QueryBlock dy_;
  FloatRows values_;
  float *d_scores_;
  Index utterance_ = 0, head_ = 0;
};

struct FlattenJob {
  WeightPanels weights, flat;
};

struct FlattenWorker {
  FlattenWorker(const FlattenJob &whole, ScratchArena * /*arena*/) : job(whole) {}

  void Begin(Index /*utterance*/, Index /*head*/) const {}

  void Run(const QueryPanel &panel) const {
    const float *powers = job.weights.Powers(panel, 0);
    float *ones = job.flat.Powers(panel, 0), *scales = job.flat.Scales(panel, 0);
    float counts[kPanelQueries] = {};
    for (Index i = 0; i < panel.num_keys * kPanelQueries; i += kPanelQueries) {
#pragma omp simd
      for (Index q = 0; q < kPanelQueries; ++q) {
        ones[i + q] = powers[i + q] > 0 ? 1.0f : 0.0f;
        counts[q] += ones[i + q];
      }
    }
    for (Index q = 0; q < kPanelQueries; ++q) scales[q] = 1 / counts[q];
  }

  const FlattenJob &job;
};

// Attend in either direction: from values to y, or from dy to the values' gradient. A wide head is
// cut into parts, which stay in the cache and give the threads more tasks.
struct AttendJob {
  static constexpr Index kPartWidth = 96;

  WeightPanels weights;
  FloatRows from, to;
  Index num_heads;

  Index HeadWidth() const { return from.stride / num_heads; }
  Index MaxWidth() const { return std::min(HeadWidth(), kPartWidth); }
  Index PartsPerHead() const { return DivideRoundingUp(HeadWidth(), kPartWidth); }
  Index NumParts() const { return num_heads * PartsPerHead(); }
  double Flops() const { return 2 * weights.panels.NumPairs() * from.stride; }

  struct Part {
    Index head, first_channel, width, first_key, num_keys;
  };
  Part PartOf(Index utterance, Index index) const {
    const Index head = index / PartsPerHead(), first = index % PartsPerHead() * kPartWidth;
    const Layout &keys = weights.panels.Keys();
    return {head, head * HeadWidth() + first, std::min(kPartWidth, HeadWidth() - first),
            keys.Begin(utterance), keys.Length(utterance)};
  }
};

class AttendWorker {
 public:
  AttendWorker(const AttendJob &job, ScratchArena *arena)
      : job_(job),
        values_(arena->Factor(job.weights.panels.Keys().MaxLength(), job.MaxWidth())),
        y_(arena->Panel(job.MaxWidth())) {}

  void Begin(Index utterance, Index part) {
    part_ = job_.PartOf(utterance, part);
    CopyScaledRows(job_.from.From(part_.first_key, part_.first_channel), part_.num_keys,
                   part_.width, values_);
  }

  void Run(const QueryPanel &panel) const {
    HeadProduct{values_.From(panel.first_key), panel.num_keys, part_.width}.WeightedSums(
        job_.weights.Powers(panel, part_.head), y_);
    PanelToRows(y_, part_.width, job_.weights.Scales(panel, part_.head), panel.num_queries,
                job_.to.From(panel.first_frame, part_.first_channel));
  }

 private:
  const AttendJob &job_;
  FloatRows values_;
  float *y_;
  AttendJob::Part part_{};
};

class AttendBackwardWorker {
 public:
  AttendBackwardWorker(const AttendJob &job, ScratchArena *arena)
      : job_(job),
        dy_(job.MaxWidth(), arena),
        sums_(arena->Sums(job.weights.panels.Keys().MaxLength(), job.MaxWidth())) {}

  void Begin(Index utterance, Index part) {
    part_ = job_.PartOf(utterance, part);
    DValues().Clear(part_.num_keys);
  }

  void Run(const QueryPanel &panel) const {
    dy_.LoadRows(panel, job_.from.From(0, part_.first_channel), 0, part_.width,
                 job_.weights.Scales(panel, part_.head));
    DValues().Add(panel.first_key, panel.num_keys, job_.weights.Powers(panel, part_.head),
                  dy_.rows);
  }

  void End() const {
    DValues().CopyTo(0, part_.num_keys, job_.to.From(part_.first_key, part_.first_channel));
  }

 private:
  KeySums DValues() const { return {sums_, part_.width}; }

  const AttendJob &job_;
  QueryBlock dy_;
  float *sums_;
  AttendJob::Part part_{};
};

}  // namespace

AttentionWeights ComputeWeightPanels(const Tensor &projection, const OffsetTable &table,
                                     const AttentionLayout &layout, const HeadSizes &sizes,
                                     bool penalise_large_scores, const Tensor &keys) {
  AttentionWeights weights{PanelLayout(layout).AllocateWeights(sizes.num_heads), layout,
                           sizes.num_heads};
  const WeightPanels stored(weights);
  const ProjectionBlocks blocks(projection, sizes);
  const ScoreFactors factors(stored.panels, keys ? FloatRowsOf(keys) : blocks.keys, table, sizes);
  const Index width = sizes.query_dim + sizes.position_dim;
  stored.panels.ForEachPanel<WeightsWorker>(sizes.num_heads, width,
                                            WeightsJob{stored, blocks, factors});
  // As on a GPU, the profile counts no narrow positional term.
  const double flops = 2 * stored.panels.NumPairs() * sizes.num_heads * sizes.query_dim;
  CountFlops(flops);
  if (!NeedsBackward({projection.Grad(), table.values.Grad()})) return weights;

  const auto uses = std::make_shared<WeightUses>();
  const auto backward = [=](const Tensor & /*token*/) {
    const WeightPanels kept(weights);
    const std::vector<WeightUses::Use> all_uses = std::move(uses->uses);
    Tensor d_projection = table.values
                              ? Tensor::EmptyLike(projection)
                              : Tensor::Zeros(projection.GetDevice(), projection.GetShape(),
                                              projection.Type(), projection.GetLayout());
    const OffsetGradients d_table(layout.Keys(), table);
    const WeightsBackwardJob job{{kept, blocks, {kept.panels, blocks.keys, table, sizes}},
                                 all_uses,
                                 penalise_large_scores,
                                 {d_projection, sizes},
                                 d_table};
    kept.panels.ForEachPart<WeightsBackwardWorker>(sizes.num_heads, 3 * width, job);
    CountFlops(2 * flops);
    for (const WeightUses::Use &use : all_uses)
      CountFlops(2 * kept.panels.NumPairs() * use.values.NumCols());
    d_table.AddUp();
    projection.Grad().Add(std::move(d_projection));
  };
  uses->token = WithBackward(Tensor::Empty(projection.GetDevice(), {0}),
                             {projection.Grad(), table.values.Grad()}, backward);
  weights.uses = uses;
  return weights;
}

AttentionWeights FlattenWeightPanels(const AttentionWeights &weights) {
  const WeightPanels stored(weights);
  AttentionWeights flat{stored.panels.AllocateWeights(1), weights.layout, 1};
  stored.panels.ForEachPanel<FlattenWorker>(1, 4, FlattenJob{stored, WeightPanels(flat)});
  return flat;
}

Tensor AttendWithPanels(const AttentionWeights &weights, const Tensor &values, Index num_heads) {
  JEBENA_CHECK_EQ(values.NumRows(), weights.layout.Keys().NumFrames());
  const Tensor y = Tensor::Frames(weights.layout.Queries(), {values.NumCols()});
  const AttendJob job{WeightPanels(weights), FloatRowsOf(values), FloatRowsOf(y), num_heads};
  job.weights.panels.ForEachPanel<AttendWorker>(job.NumParts(), job.MaxWidth(), job);
  CountFlops(job.Flops());

  const Gradient token = weights.uses ? weights.uses->token.Grad() : Gradient();
  return WithBackward(y, {token, values.Grad()}, [=](const Tensor &dy) {
    if (token) {
      weights.uses->uses.push_back({values, y, dy, num_heads});
      token.Sum();  // So that the tape does not skip the weights.
    }
    Tensor d_values = Tensor::EmptyLike(values);
    const AttendJob back{WeightPanels(weights), FloatRowsOf(dy), FloatRowsOf(d_values), num_heads};
    back.weights.panels.ForEachPart<AttendBackwardWorker>(back.NumParts(), back.MaxWidth(), back);
    CountFlops(back.Flops());
    values.Grad().Add(std::move(d_values));
  });
}

}  // namespace jebena
