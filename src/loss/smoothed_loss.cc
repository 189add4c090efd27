#include "loss/smoothed_loss.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "loss/lattice.h"
#include "loss/loss_math.h"
#include "tensor/tape.h"

// The normaliser of softmax(a[t] + l[u]) is a matrix product, so no T x U x V array exists:
//   N = Ea El^T,  where Ea = exp(a - row maximum) and El = exp(l - row maximum).
// With n(t, u) the occupancy of a node and M = n / N, the gradient's sums are two more:
//   sum_u n softmax = Ea * (M El),   sum_t n softmax = El * (M^T Ea).
// Where the two rows favour different tokens so strongly that N underflows, the node is left out
// of the products and summed directly.

namespace jebena {

namespace kernels {

// One of the inputs a and l.
struct SmoothedSide {
  View logits;
  float *exps, *largest;  // E, and the maximum of each row.
  float *log_norms;       // Of the side's own distribution: softmax(l), or softmax(a + log q).
};

struct SmoothedTerms {
  static constexpr float kSmallestProduct = 1e-25f;

  Band lattice;  // Full windows.
  const Index *tokens;
  Index vocab_size;
  float joint_scale, lm_scale, am_scale;
  SmoothedSide am, lm;
  float *log_unigrams;             // log q: [utterances, V], only if am_scale is not 0.
  float *products, *log_products;  // N and its logarithm: [cells].

  JEBENA_INLINE bool Underflows(Index cell) const { return products[cell] < kSmallestProduct; }

  // A function of v: the logarithm of what token v adds to N.
  template <class Lanes>
  JEBENA_DEVICE auto LogTerms(Lanes lanes, Index frame, Index row) const {
    const auto *a = lanes.Row(am.logits, frame), *l = lanes.Row(lm.logits, row);
    const float largest_a = am.largest[frame], largest_l = lm.largest[row];
    return [=](Index v) { return (a[v] - largest_a) + (l[v] - largest_l); };
  }
};

struct ExponentiateRows {
  SmoothedSide side;
  Index vocab_size;

  JEBENA_KERNEL(Index row) {
    const auto *z = lanes.Row(side.logits, row);
    float *exps = side.exps + row * vocab_size;
    const float largest = lanes.Largest(vocab_size, [&](Index v) -> float { return z[v]; });
    const float sum = lanes.Sum(vocab_size, [&](Index v) { return exps[v] = Exp(z[v] - largest); });
    lanes.Once([&] {
      side.largest[row] = largest;
      side.log_norms[row] = largest + logf(sum);
    });
  }
};

// In the log domain, since q may underflow for a token that the encoder is sure of.
struct AverageUnigram : SmoothedTerms {
  static constexpr bool kTakesBlock = true;
  JEBENA_KERNEL(Index utterance) {
    const Index begin = lattice.rows.Begin(utterance), end = lattice.rows.End(utterance);
    float *log_q = log_unigrams + utterance * vocab_size;
    const auto log_probs = [&](Index row) {
      return [l = lanes.Row(lm.logits, row), log_norm = lm.log_norms[row]](Index v) {
        return l[v] - log_norm;
      };
    };
    lanes.For(vocab_size, [&](Index v) { log_q[v] = -HUGE_VALF; });
    for (Index row = begin; row < end; ++row) {
      const auto log_prob = log_probs(row);
      lanes.For(vocab_size, [&](Index v) { log_q[v] = Max(log_q[v], log_prob(v)); });
    }
    lanes.SumInto(
        vocab_size,
        [&](auto add) {
          for (Index row = begin; row < end; ++row) {
            const auto log_prob = log_probs(row);
            add([&](Index v) { return Exp(log_prob(v) - log_q[v]); });
          }
        },
        [&](Index v, float sum) { log_q[v] += logf(sum / (end - begin)); });
  }
};

struct ScoreSmoothedNodes : SmoothedTerms {
  float *blank_scores, *label_scores;

  JEBENA_KERNEL(Index frame) {
    const Index utterance = lattice.frames.UtteranceOf(frame);
    const UtteranceBand band = lattice.Of(utterance);
    const Index first = band.Cell(frame - band.first_frame, 0);
    lanes.For(band.width, [&](Index u) { log_products[first + u] = logf(products[first + u]); });
    for (Index u = 0; u < band.width; ++u) {
      if (!Underflows(first + u)) continue;
      const float direct = LogSumExp(lanes, vocab_size, LogTerms(lanes, frame, band.first_row + u));
      lanes.Once([&] { log_products[first + u] = direct; });
    }

    const auto *a = lanes.Row(am.logits, frame);
    const auto with_unigram = [&](Index v) {
      return a[v] + log_unigrams[utterance * vocab_size + v];
    };
    const float am_log_norm = am_scale == 0 ? 0 : LogSumExp(lanes, vocab_size, with_unigram);
    lanes.Once([&] { am.log_norms[frame] = am_log_norm; });

    lanes.For(band.width, [&](Index u) {
      const Index row = band.first_row + u;
      const auto score = [&](Index v) {
        return joint_scale * (LogTerms(lanes, frame, row)(v) - log_products[first + u]) +
               lm_scale * (lanes.Row(lm.logits, row)[v] - lm.log_norms[row]) +
               (am_scale == 0 ? 0 : am_scale * (with_unigram(v) - am_log_norm));
      };
      blank_scores[first + u] = score(kBlankToken);
      label_scores[first + u] = score(lattice.NextLabel(tokens, utterance, row));
    });
  }
};

struct SmoothedCounts : SmoothedTerms {
  const float *blank_count, *label_count;  // [cells]

  JEBENA_INLINE float Count(Index cell) const { return blank_count[cell] + label_count[cell]; }

  template <class Lanes>
  JEBENA_DEVICE void AddIfUnderflowed(Lanes lanes, Index cell, Index frame, Index row,
                                      float *sum) const {
    if (!Underflows(cell)) return;
    const auto log_term = LogTerms(lanes, frame, row);
    const float scale = joint_scale * Count(cell), log_product = log_products[cell];
    lanes.For(vocab_size, [&](Index v) { sum[v] += scale * Exp(log_term(v) - log_product); });
  }

  // sum += scale (n softmax(a + log q) - counts), over the nodes of one frame.
  template <class Lanes>
  JEBENA_DEVICE void AddAmOnlyGradient(Lanes lanes, Index frame, float scale, float *sum) const {
    const Index utterance = lattice.frames.UtteranceOf(frame);
    const UtteranceBand band = lattice.Of(utterance);
    const Index first = band.Cell(frame - band.first_frame, 0);
    const float count = scale * lanes.Sum(band.width, [&](Index u) { return Count(first + u); });
    const auto *a = lanes.Row(am.logits, frame);
    const float *log_q = log_unigrams + utterance * vocab_size, log_norm = am.log_norms[frame];
    lanes.For(vocab_size, [&](Index v) { sum[v] += count * Exp(a[v] + log_q[v] - log_norm); });
    SubtractFrameCounts(lanes, band, first, scale, sum);
  }

  template <class Lanes>
  JEBENA_DEVICE void SubtractFrameCounts(Lanes lanes, const UtteranceBand &band, Index first_cell,
                                         float scale, float *sum) const {
    const float blank = lanes.Sum(band.width, [&](Index u) { return blank_count[first_cell + u]; });
    lanes.Once([&] {  // Labels may repeat.
      sum[kBlankToken] -= scale * blank;
      for (Index u = 0; u < band.num_labels; ++u)
        sum[tokens[band.first_row + u + 1]] -= scale * label_count[first_cell + u];
    });
  }
};

// M, times joint_scale.
struct DivideCountsByProducts : SmoothedCounts {
  float *ratios;

  JEBENA_KERNEL(Index cell) {
    const float ratio = joint_scale * Count(cell) / products[cell];
    ratios[cell] = Underflows(cell) ? 0 : ratio;
  }
};

// d loss / d log q
struct UnigramGradient : SmoothedCounts {
  static constexpr bool kTakesBlock = true;
  float *gradients;  // [utterances, V]

  JEBENA_KERNEL(Index utterance) {
    float *sum = gradients + utterance * vocab_size;
    lanes.For(vocab_size, [&](Index v) { sum[v] = 0; });
    for (Index frame = lattice.frames.Begin(utterance); frame < lattice.frames.End(utterance);
         ++frame)
      AddAmOnlyGradient(lanes, frame, am_scale, sum);
  }
};

struct SmoothedAmGradient : SmoothedCounts {
  float *sums;  // M El, then scratch.
  const float *weights;
  View gradient;

  JEBENA_KERNEL(Index frame) {
    const Index utterance = lattice.frames.UtteranceOf(frame);
    const UtteranceBand band = lattice.Of(utterance);
    const Index first = band.Cell(frame - band.first_frame, 0);
    const float *exps = am.exps + frame * vocab_size, weight = weights[utterance];
    float *sum = sums + frame * vocab_size;
    lanes.For(vocab_size, [&](Index v) { sum[v] *= exps[v]; });
    for (Index u = 0; u < band.width; ++u)
      AddIfUnderflowed(lanes, first + u, frame, band.first_row + u, sum);
    SubtractFrameCounts(lanes, band, first, joint_scale, sum);
    if (am_scale != 0) AddAmOnlyGradient(lanes, frame, am_scale, sum);
    auto *da = lanes.Row(gradient, frame);
    lanes.For(vocab_size, [&](Index v) { da[v] = weight * sum[v]; });
  }
};

struct SmoothedLmGradient : SmoothedCounts {
  float *sums;  // M^T Ea, then scratch.
  const float *unigram_gradients, *weights;
  View gradient;

  JEBENA_KERNEL(Index row) {
    const Index utterance = lattice.rows.UtteranceOf(row);
    const UtteranceBand band = lattice.Of(utterance);
    const Index u = row - band.first_row;
    const float blank =
        lanes.Sum(band.num_frames, [&](Index t) { return blank_count[band.Cell(t, u)]; });
    const float label =
        lanes.Sum(band.num_frames, [&](Index t) { return label_count[band.Cell(t, u)]; });
    const auto *l = lanes.Row(lm.logits, row);
    const float *exps = lm.exps + row * vocab_size, log_norm = lm.log_norms[row];
    float *sum = sums + row * vocab_size;
    lanes.For(vocab_size, [&](Index v) { sum[v] *= exps[v]; });
    for (Index t = 0; t < band.num_frames; ++t)
      AddIfUnderflowed(lanes, band.Cell(t, u), band.first_frame + t, row, sum);
    lanes.Once([&] {
      sum[kBlankToken] -= (joint_scale + lm_scale) * blank;
      sum[lattice.NextLabel(tokens, utterance, row)] -= (joint_scale + lm_scale) * label;
    });

    float softmax_scale = lm_scale * (blank + label);
    if (am_scale != 0) {  // The row takes d loss / d log q(v) in proportion to its part of q(v).
      const float *log_q = log_unigrams + utterance * vocab_size;
      const float *d_log_q = unigram_gradients + utterance * vocab_size, mean = 1.0f / band.width;
      softmax_scale -= lanes.Sum(vocab_size, [&](Index v) {
        const float part = d_log_q[v] * mean * Exp(l[v] - log_norm - log_q[v]);
        sum[v] += part;
        return part;
      });
    }
    const float exp_scale = softmax_scale * Exp(lm.largest[row] - log_norm);
    const float weight = weights[utterance];
    auto *dl = lanes.Row(gradient, row);
    lanes.For(vocab_size, [&](Index v) { dl[v] = weight * (sum[v] + exp_scale * exps[v]); });
  }
};

}  // namespace kernels

namespace {

// The tensors behind kernels::SmoothedSide.
struct SmoothedInput {
  Tensor logits, exps, largest, log_norms;

  explicit SmoothedInput(const Tensor &input)
      : logits(input),
        exps(Tensor::Empty(input.GetDevice(), input.GetShape(), ElementType::kFloat32,
                           input.GetLayout())),
        largest(NumberPerFrame(input.GetLayout())),
        log_norms(NumberPerFrame(input.GetLayout())) {
    Launch(input.GetDevice(), input.NumRows(), 2 * input.NumCols(),
           kernels::ExponentiateRows{OnDevice(), input.NumCols()});
  }

  kernels::SmoothedSide OnDevice() const {
    return {logits.GetView(), exps.Data(), largest.Data(), log_norms.Data()};
  }
};

// The forward pass, and all that the backward pass needs of it.
class SmoothedJoiner {
 public:
  SmoothedJoiner(const Tensor &am, const Tensor &lm, const Labels &labels,
                 const TransducerOptions &options)
      : options_(options),
        tokens_(labels.Tokens()),
        lattice_(PruneWindows::Full(am.GetLayout(), labels)),
        am_(am),
        lm_(lm),
        log_unigrams_(Tensor::Empty(am.GetDevice(), {NumUnigrams(), am.NumCols()})),
        products_(NumberPerFrame(lattice_.Cells())),
        log_products_(NumberPerFrame(lattice_.Cells())) {
    lattice_.CheckFits(am.GetLayout(), lm.GetLayout());
    Device &device = am.GetDevice();
    std::vector<Gemm> products;
    products.reserve(NumUtterances());
    for (Index i = 0; i < NumUtterances(); ++i)
      products.push_back(
          {RowsOf(am_.exps, i), RowsOf(lm_.exps, i).Transposed(), NodesOf(products_, i)});
    device.MultiplyAll(products);
    Launch(device, NumUnigrams(), labels.Rows().MaxLength() * am.NumCols(),
           kernels::AverageUnigram{Terms()});

    const Tensor blank_scores = Tensor::EmptyLike(products_),
                 label_scores = Tensor::EmptyLike(products_);
    Launch(device, am.NumRows(), kNodeCost * labels.Rows().MaxLength(),
           kernels::ScoreSmoothedNodes{Terms(), blank_scores.Data(), label_scores.Data()});
    sums_ = SumLattice(blank_scores, label_scores, lattice_, options);
  }

  const LatticeSums &Sums() const { return sums_; }

  void Backward(const Tensor &weights) const {
    Device &device = weights.GetDevice();
    const Index vocab_size = am_.logits.NumCols();
    const kernels::SmoothedCounts counts{Terms(), sums_.blank_count.Data(),
                                         sums_.label_occupancy.Data()};
    const Tensor ratios = Tensor::EmptyLike(products_);
    LaunchPerElement(device, ratios.NumElements(),
                     kernels::DivideCountsByProducts{counts, ratios.Data()});
    const Tensor am_sums = Tensor::EmptyLike(am_.exps), lm_sums = Tensor::EmptyLike(lm_.exps);
    std::vector<Gemm> products;
    for (Index i = 0; i < NumUtterances(); ++i) {
      products.push_back({NodesOf(ratios, i), RowsOf(lm_.exps, i), RowsOf(am_sums, i)});
      products.push_back(
          {NodesOf(ratios, i).Transposed(), RowsOf(am_.exps, i), RowsOf(lm_sums, i)});
    }
    device.MultiplyAll(products);

    const Tensor d_log_unigrams = Tensor::EmptyLike(log_unigrams_);
    Launch(device, NumUnigrams(), lattice_.Frames().MaxLength() * vocab_size,
           kernels::UnigramGradient{counts, d_log_unigrams.Data()});
    Tensor d_am = Tensor::EmptyLike(am_.logits), d_lm = Tensor::EmptyLike(lm_.logits);
    Launch(device, d_am.NumRows(), 2 * vocab_size,
           kernels::SmoothedAmGradient{counts, am_sums.Data(), weights.Data(), d_am.GetView()});
    Launch(device, d_lm.NumRows(), 2 * vocab_size,
           kernels::SmoothedLmGradient{counts, lm_sums.Data(), d_log_unigrams.Data(),
                                       weights.Data(), d_lm.GetView()});
    am_.logits.Grad().Add(std::move(d_am));
    lm_.logits.Grad().Add(std::move(d_lm));
  }

 private:
  Index NumUtterances() const { return lattice_.Cells().NumUtterances(); }
  Index NumUnigrams() const { return options_.am_scale == 0 ? 0 : NumUtterances(); }

  static MatrixRef RowsOf(const Tensor &tensor, Index utterance) {
    const Layout &layout = tensor.GetLayout();
    return tensor.AsMatrix().Rows(layout.Begin(utterance), layout.Length(utterance));
  }

  // One utterance's numbers as a T x (U + 1) matrix.
  MatrixRef NodesOf(const Tensor &tensor, Index utterance) const {
    const Index width = lattice_.LabelRows().Length(utterance);
    return {tensor.Data() + lattice_.Cells().Begin(utterance), ElementType::kFloat32,
            lattice_.Frames().Length(utterance), width, width};
  }

  kernels::SmoothedTerms Terms() const {
    return {lattice_.OnDevice(),  tokens_.Data<Index>(),
            am_.logits.NumCols(), 1 - options_.lm_scale - options_.am_scale,
            options_.lm_scale,    options_.am_scale,
            am_.OnDevice(),       lm_.OnDevice(),
            log_unigrams_.Data(), products_.Data(),
            log_products_.Data()};
  }

  TransducerOptions options_;
  Tensor tokens_;
  PruneWindows lattice_;
  SmoothedInput am_, lm_;
  Tensor log_unigrams_, products_, log_products_;
  LatticeSums sums_;
};

}  // namespace

SmoothedLoss SmoothedTransducerLoss(const Tensor &am, const Tensor &lm, const Labels &labels,
                                    const TransducerOptions &options) {
  const OpScope scope("SmoothedTransducerLoss");
  options.Validate();
  labels.CheckVocabulary(am.NumCols());
  JEBENA_CHECK_EQ(am.NumCols(), lm.NumCols());
  JEBENA_CHECK(Size(am.GetShape()) == 2 && Size(lm.GetShape()) == 2);

  const SmoothedJoiner joiner(am, lm, labels, options);
  const LatticeSums &sums = joiner.Sums();
  return {WithBackward(sums.losses, {am.Grad(), lm.Grad()},
                       [joiner](const Tensor &weights) { joiner.Backward(weights); }),
          PruneWindows::Around(sums.blank_occupancy, sums.label_occupancy, am.GetLayout(), labels,
                               options),
          sums.blank_occupancy, sums.label_occupancy};
}

}  // namespace jebena
