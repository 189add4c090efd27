#include "loss/transducer_loss.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "loss/lattice.h"
#include "loss/loss_math.h"
#include "tensor/tape.h"

namespace jebena {

namespace kernels {

struct ScoreJoinerCells {
  View logits;
  Index vocab_size;
  Band windows;
  const Index *tokens;
  float *log_norms, *blank_scores, *label_scores;

  JEBENA_KERNEL(Index cell) {
    const auto *z = lanes.Row(logits, cell);
    const float log_norm = LogSumExp(lanes, vocab_size, [&](Index v) -> float { return z[v]; });
    const Band::Node node = windows.NodeOf(cell);
    lanes.Once([&] {
      log_norms[cell] = log_norm;
      blank_scores[cell] = z[kBlankToken] - log_norm;
      label_scores[cell] = z[windows.NextLabel(tokens, node.utterance, node.row)] - log_norm;
    });
  }
};

// A frame's occupancies add up to 1 or more, so one below 2^-24 is lost in their rounding. Such a
// cell gets no gradient at all, and the joiner passes over it.
struct JoinerLogitsToGradient {
  static constexpr float kNegligible = 0x1p-24f;
  View logits;
  Index vocab_size;
  Band windows;
  const Index *tokens;
  const float *log_norms, *blank_count, *label_count, *weights;

  JEBENA_KERNEL(Index cell) {
    const Band::Node node = windows.NodeOf(cell);
    const float weight =
        blank_count[cell] + label_count[cell] < kNegligible ? 0 : weights[node.utterance];
    const float blank = weight * blank_count[cell], label = weight * label_count[cell];
    WriteSoftmaxGradient(lanes, lanes.Row(logits, cell), vocab_size, log_norms[cell], blank + label,
                         blank, windows.NextLabel(tokens, node.utterance, node.row), label);
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(logits.data, 2);
  }
};

}  // namespace kernels

Tensor PrunedTransducerLoss(Tensor logits, const PruneWindows &windows, const Labels &labels,
                            const TransducerOptions &options) {
  const OpScope scope("PrunedTransducerLoss");
  const Layout &cells = windows.Cells();
  const Index vocab_size = logits.NumCols();
  options.Validate();
  labels.CheckVocabulary(vocab_size);
  windows.CheckFits(windows.Frames(), labels.Rows());
  JEBENA_CHECK_EQ(logits.NumRows(), cells.NumFrames());

  const Tensor log_norms = NumberPerFrame(cells);
  const Tensor blank_scores = NumberPerFrame(cells), label_scores = NumberPerFrame(cells);
  Launch(logits.GetDevice(), cells.NumFrames(), 2 * vocab_size,
         kernels::ScoreJoinerCells{logits.GetView(), vocab_size, windows.OnDevice(),
                                   labels.Tokens().Data<Index>(), log_norms.Data(),
                                   blank_scores.Data(), label_scores.Data()});
  const LatticeSums sums = SumLattice(blank_scores, label_scores, windows, options);

  const Gradient gradient = logits.Grad();
  return WithBackward(
      sums.losses, {gradient},
      [=, logits = std::move(logits), tokens = labels.Tokens()](const Tensor &weights) mutable {
        Tensor term = Writable(std::move(logits));
        Launch(term.GetDevice(), term.NumRows(), 2 * vocab_size,
               kernels::JoinerLogitsToGradient{term.GetView(), vocab_size, windows.OnDevice(),
                                               tokens.Data<Index>(), log_norms.Data(),
                                               sums.blank_count.Data(), sums.label_occupancy.Data(),
                                               weights.Data()});
        gradient.Add(std::move(term));
      });
}

}  // namespace jebena
