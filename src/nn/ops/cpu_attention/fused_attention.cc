#include "nn/ops/cpu_attention/fused_attention.h"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "device/profile.h"
#include "nn/ops/cpu_attention/head_scores.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

struct FusedJob {
  FusedJob(const PanelLayout &panels, const Tensor &projection, const Tensor &content_bias,
           const Tensor &position_bias, const OffsetTable &table, const Tensor &output)
      : num_heads(content_bias.Dim(0)),
        dim(content_bias.Dim(1)),
        queries(FloatRowsOf(projection)),
        values(queries.From(0, 2 * num_heads * dim)),
        y(FloatRowsOf(output)),
        u(FloatRowsOf(content_bias)),
        v(FloatRowsOf(position_bias)),
        factors(panels, queries.From(0, num_heads * dim), table, {num_heads, dim, dim}) {
    query_scales.fill(1 / std::sqrt(static_cast<float>(dim)));
  }

  double ForwardFlops() const { return 6 * factors.panels.NumPairs() * num_heads * dim; }

  Index num_heads, dim;
  FloatRows queries, values, y, u, v;
  ScoreFactors factors;
  std::array<float, kPanelQueries> query_scales{};
};

// What both passes do.
class FusedHead {
 public:
  FusedHead(const FusedJob &job, ScratchArena *arena)
      : job_(job),
        frames_(job.factors.panels.Keys()),
        scores_(job.factors, arena),
        values_(arena->Factor(frames_.MaxLength(), job.dim)) {}

  void Begin(Index utterance, Index head) {
    head_ = head;
    scores_.Begin(utterance, head);
    CopyScaledRows(Channels(job_.values).From(frames_.Begin(utterance)), frames_.Length(utterance),
                   job_.dim, values_);
  }

  // The weights, as PanelSoftmax gives them.
  const float *Powers(const QueryPanel &panel, float *scales) const {
    const FloatRows queries = Channels(job_.queries);
    const float *query_scales = job_.query_scales.data();
    scores_.Queries().Load(panel, queries, job_.dim, query_scales, job_.u.Row(head_));
    scores_.PositionQueries().Load(panel, queries, job_.dim, query_scales, job_.v.Row(head_));
    float *scores = scores_.Compute(panel);
    job_.factors.panels.Mask(panel, scores);
    PanelSoftmax(scores, panel.num_keys, scores, scales);
    return scores;
  }

  const HeadScores &Scores() const { return scores_; }
  FloatRows Channels(FloatRows all_heads) const { return all_heads.From(0, head_ * job_.dim); }
  HeadProduct WithValues(const QueryPanel &panel) const {
    return {values_.From(panel.first_key), panel.num_keys, job_.dim};
  }

 private:
  const FusedJob &job_;
  const Layout &frames_;
  HeadScores scores_;
  FloatRows values_;
  Index head_ = 0;
};

class FusedWorker {
 public:
  FusedWorker(const FusedJob &job, ScratchArena *arena)
      : job_(job), head_(job, arena), y_(arena->Panel(job.dim)) {}

  void Begin(Index utterance, Index head) { head_.Begin(utterance, head); }

  void Run(const QueryPanel &panel) const {
    float scales[kPanelQueries];
    head_.WithValues(panel).WeightedSums(head_.Powers(panel, scales), y_);
    PanelToRows(y_, job_.dim, scales, panel.num_queries,
                head_.Channels(job_.y).From(panel.first_frame));
  }

 private:
  const FusedJob &job_;
  FusedHead head_;
  float *y_;
};

struct FusedBackwardJob : FusedJob {
  FloatRows dy, d_projection;
  FloatRows du, dv;  // A row for each utterance.
  const OffsetGradients &d_table;
};

// dS(i, j) = W(i, j) (dy(i).V(j) - dy(i).y(i))
class FusedBackwardWorker {
 public:
  FusedBackwardWorker(const FusedBackwardJob &job, ScratchArena *arena)
      : job_(job),
        frames_(job.factors.panels.Keys()),
        head_(job, arena),
        gradients_(head_.Scores(), arena),
        dy_(job.dim, arena),
        d_values_(arena->Sums(frames_.MaxLength(), job.dim), job.dim),
        d_scores_(arena->Panel(frames_.MaxLength())),
        du_(arena->Panel(job.dim)),
        dv_(arena->Panel(job.dim)) {}

  void Begin(Index utterance, Index head) {
    utterance_ = utterance;
    head_index_ = head;
    head_.Begin(utterance, head);
    gradients_.Begin();
    d_values_.Clear(frames_.Length(utterance));
    for (float *sums : {du_, dv_}) std::fill_n(sums, job_.dim * kPanelQueries, 0.0f);
  }

  void Run(const QueryPanel &panel) const {
    const Index dim = job_.dim;
    float scales[kPanelQueries], means[kPanelQueries] = {};
    const float *powers = head_.Powers(panel, scales);
    dy_.Load(panel, head_.Channels(job_.dy), dim, scales);
    AddRowProducts(dy_.rows, head_.Channels(job_.y).From(panel.first_frame), panel.num_queries, dim,
                   means);
    d_values_.Add(panel.first_key, panel.num_keys, powers, dy_.rows);
    head_.WithValues(panel).ScoreGradients(dy_.panel, means, powers, d_scores_);
    gradients_.Add(panel, d_scores_);

    float *by_content = gradients_.OfQueries(), *du = du_, *dv = dv_;
    const float *by_position = gradients_.OfPositionQueries();
#pragma omp simd
    for (Index i = 0; i < dim * kPanelQueries; ++i) {
      du[i] += by_content[i];
      dv[i] += by_position[i];
      by_content[i] += by_position[i];
    }
    PanelToRows(by_content, dim, job_.query_scales.data(), panel.num_queries,
                head_.Channels(job_.d_projection).From(panel.first_frame));
  }

  void End() const {
    const Index all_dim = job_.num_heads * job_.dim;
    gradients_.End(utterance_, head_index_, job_.d_projection.From(0, all_dim), job_.d_table);
    d_values_.CopyTo(
        0, frames_.Length(utterance_),
        head_.Channels(job_.d_projection).From(frames_.Begin(utterance_), 2 * all_dim));
    SumOverQueries(du_, job_.du);
    SumOverQueries(dv_, job_.dv);
  }

 private:
  void SumOverQueries(const float *panel, FloatRows d_bias) const {
    float *sums = head_.Channels(d_bias).Row(utterance_);
    for (Index c = 0; c < job_.dim; ++c, panel += kPanelQueries)
      sums[c] = job_.query_scales[0] * std::accumulate(panel, panel + kPanelQueries, 0.0f);
  }

  const FusedBackwardJob &job_;
  const Layout &frames_;
  FusedHead head_;
  HeadScoreGradients gradients_;
  QueryBlock dy_;
  KeySums d_values_;
  float *d_scores_, *du_, *dv_;
  Index utterance_ = 0, head_index_ = 0;
};

}  // namespace

Tensor FusedRelativeAttention(const Tensor &projection, const Tensor &u, const Tensor &v,
                              const OffsetTable &table, const AttentionLayout &layout) {
  const OpScope scope("RelativeAttention");
  JEBENA_CHECK(projection.NumCols() == 3 * u.NumElements() && u.GetShape() == v.GetShape() &&
               layout.Keys().NumFrames() == projection.NumRows());
  const Tensor y = Tensor::EmptyLike(projection, u.NumElements());
  const PanelLayout panels(layout);
  const FusedJob job(panels, projection, u, v, table, y);
  panels.ForEachPanel<FusedWorker>(job.num_heads, 3 * job.dim, job);
  CountFlops(job.ForwardFlops());

  const auto backward = [=](const Tensor &dy) {
    Device &device = projection.GetDevice();
    const Shape partial_shape{layout.Keys().NumUtterances(), u.NumElements()};
    const Tensor du = Tensor::Zeros(device, partial_shape),
                 dv = Tensor::Zeros(device, partial_shape);
    Tensor d_projection = Tensor::EmptyLike(projection);
    const OffsetGradients d_table(layout.Keys(), table);
    const FusedBackwardJob back{{panels, projection, u, v, table, y},
                                FloatRowsOf(dy),
                                FloatRowsOf(d_projection),
                                FloatRowsOf(du),
                                FloatRowsOf(dv),
                                d_table};
    panels.ForEachPart<FusedBackwardWorker>(back.num_heads, 8 * back.dim, back);
    CountFlops(2 * back.ForwardFlops());
    d_table.AddUp();
    u.Grad().Add(SumRows(du, u.GetShape()));
    v.Grad().Add(SumRows(dv, v.GetShape()));
    projection.Grad().Add(std::move(d_projection));
  };
  return WithBackward(y, {projection.Grad(), u.Grad(), v.Grad(), table.values.Grad()}, backward);
}

}  // namespace jebena
