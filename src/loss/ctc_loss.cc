#include "loss/ctc_loss.h"

#include <algorithm>

#include "device/launch.h"
#include "device/profile.h"
#include "loss/loss_math.h"
#include "tensor/tape.h"

// Each frame has a node for each of the 2U + 1 states blank, y_1, blank, ..., y_U, blank. A path
// stays in its state, steps to the next, or skips a blank between different labels. Occupancies
// are handed back in shares, as lattice.h explains.

namespace jebena {

namespace kernels {

struct CtcTrellis {
  Boundaries frames, rows, nodes;
  const Index *tokens;

  JEBENA_INLINE Index NumStates(Index utterance) const { return 2 * rows.Length(utterance) - 1; }
  JEBENA_INLINE Index Token(Index utterance, Index state) const {
    return tokens[rows.Begin(utterance) + state % 2 * (state + 1) / 2];
  }
  JEBENA_INLINE Index FirstNode(Index utterance, Index frame) const {
    return nodes.Begin(utterance) + (frame - frames.Begin(utterance)) * NumStates(utterance);
  }
};

struct ScoreCtcNodes {
  View logits;
  Index vocab_size;
  CtcTrellis trellis;
  float *log_norms;
  double *nodes;

  JEBENA_KERNEL(Index frame) {
    const auto *z = lanes.Row(logits, frame);
    const float log_norm = LogSumExp(lanes, vocab_size, [&](Index v) -> float { return z[v]; });
    lanes.Once([&] { log_norms[frame] = log_norm; });
    const Index utterance = trellis.frames.UtteranceOf(frame);
    double *scores = nodes + trellis.FirstNode(utterance, frame);
    lanes.For(trellis.NumStates(utterance),
              [&](Index s) { scores[s] = z[trellis.Token(utterance, s)] - log_norm; });
  }
};

struct SumCtcPaths {
  static constexpr bool kTakesBlock = true;
  CtcTrellis trellis;
  double *all_nodes;  // The node's score, then alpha, then its occupancy.
  double *all_step_shares, *all_skip_shares;
  float *losses;

  struct Arrival {
    double log_sum, step_share, skip_share;
  };

  // With no branch, so that the states fill vectors. Only the differences from the largest term
  // pass through float, which is as exact as the scores are.
  static JEBENA_INLINE Arrival Arrive(double stay, double step, double skip) {
    const double largest = Max(stay, Max(step, skip)), finite = Max(largest, -1e300);
    const auto ratio = [&](double term) -> double {
      return Exp(static_cast<float>(term - finite));
    };
    const double by_step = ratio(step), by_skip = ratio(skip);
    const double sum = Max(ratio(stay) + by_step + by_skip, 1.0), share = 1 / sum;  // Up to 3.
    const double log_sum = Log1pOfFraction(static_cast<float>((sum > 2 ? 0.5 * sum : sum) - 1)) +
                           (sum > 2 ? M_LN2 : 0);
    return {largest + log_sum, by_step * share, by_skip * share};
  }

  JEBENA_KERNEL(Index utterance) {
    const Index num_states = trellis.NumStates(utterance), count = trellis.nodes.Length(utterance);
    if (count == 0) {
      lanes.Once([&] { losses[utterance] = HUGE_VALF; });
      return;
    }
    double *nodes = all_nodes + trellis.nodes.Begin(utterance);
    double *step_shares = all_step_shares + trellis.nodes.Begin(utterance);
    double *skip_shares = all_skip_shares + trellis.nodes.Begin(utterance);

    lanes.For(num_states - 2, [&](Index s) { nodes[s + 2] = kLogZero; });
    // Nothing arrives at the first frame, so its shares have room for log [a skip may reach s].
    double *skip_scores = skip_shares;
    lanes.For(num_states - 2, [&](Index s) {
      skip_scores[s + 2] =
          trellis.Token(utterance, s + 2) != trellis.Token(utterance, s) ? 0 : kLogZero;
    });
    for (Index first = num_states; first < count; first += num_states) {
      const double *before = nodes + first - num_states;
      const auto arrive = [&](Index s, double step, double skip) {
        const Arrival arrival = Arrive(before[s], step, skip);
        nodes[first + s] += arrival.log_sum;
        step_shares[first + s] = arrival.step_share;
        skip_shares[first + s] = arrival.skip_share;
      };
      lanes.For(Min(num_states, Index{2}),
                [&](Index s) { arrive(s, s > 0 ? before[0] : kLogZero, kLogZero); });
      lanes.For(num_states - 2,
                [&](Index i) { arrive(i + 2, before[i + 1], before[i] + skip_scores[i + 2]); });
    }
    const Arrival end =
        Arrive(nodes[count - 1], num_states > 1 ? nodes[count - 2] : kLogZero, kLogZero);
    lanes.Once([&] { losses[utterance] = static_cast<float>(-end.log_sum); });

    lanes.For(count, [&](Index i) { nodes[i] = 0; });
    if (end.log_sum == kLogZero) return;
    lanes.Once([&] {
      nodes[count - 1] = 1 - end.step_share;
      if (num_states > 1) nodes[count - 2] = end.step_share;
    });
    for (Index first = count - num_states; first > 0; first -= num_states) {
      double *before = nodes + first - num_states;
      const double *own = nodes + first, *steps = step_shares + first, *skips = skip_shares + first;
      lanes.For(num_states, [&](Index s) { before[s] = own[s] * (1 - steps[s] - skips[s]); });
      lanes.For(num_states - 1, [&](Index s) { before[s] += own[s + 1] * steps[s + 1]; });
      lanes.For(num_states - 2, [&](Index s) { before[s] += own[s + 2] * skips[s + 2]; });
    }
  }
};

struct CtcLogitsToGradient {
  View logits;
  Index vocab_size;
  CtcTrellis trellis;
  const float *log_norms;
  const double *occupancies;
  const float *losses, *weights;

  JEBENA_KERNEL(Index frame) {
    const Index utterance = trellis.frames.UtteranceOf(frame);
    const Index num_rows = trellis.rows.Length(utterance);
    const Index *tokens = trellis.tokens + trellis.rows.Begin(utterance);
    const double *occupancy = occupancies + trellis.FirstNode(utterance, frame);
    const float weight = losses[utterance] == HUGE_VALF ? 0 : weights[utterance];
    const double blank = lanes.Sum(num_rows, [&](Index u) { return occupancy[2 * u]; });
    // The likeliest label's probability may all but cancel its occupancy, so that difference is
    // taken before it is rounded to the storage type.
    const auto of_label = [&](Index u) { return occupancy[2 * u + 1]; };
    const double most = lanes.Largest(num_rows - 1, of_label);
    const Index likeliest =
        Max(lanes.Largest(num_rows - 1,
                          [&](Index u) { return of_label(u) == most ? tokens[u + 1] : 0; }),
            Index{kBlankToken});
    const double count = lanes.Sum(
        num_rows - 1, [&](Index u) { return tokens[u + 1] == likeliest ? of_label(u) : 0; });
    auto *z = lanes.Row(logits, frame);
    WriteSoftmaxGradient(lanes, z, vocab_size, log_norms[frame], weight,
                         weight * static_cast<float>(blank), likeliest,
                         weight * static_cast<float>(count));
    lanes.Once([&] {  // Labels may repeat.
      for (Index u = 1; u < num_rows; ++u)
        if (tokens[u] != likeliest) z[tokens[u]] += -weight * static_cast<float>(of_label(u - 1));
    });
  }
};

}  // namespace kernels

Index MinCtcFrames(const std::vector<Index> &transcript) {
  Index count = Size(transcript);
  for (Index u = 1; u < Size(transcript); ++u) count += transcript[u] == transcript[u - 1];
  return std::max<Index>(count, 1);
}

Tensor CtcLoss(Tensor logits, const Labels &labels) {
  const OpScope scope("CtcLoss");
  Device &device = logits.GetDevice();
  const Layout frames = logits.GetLayout();
  const Index vocab_size = logits.NumCols(), num_utterances = labels.NumUtterances();
  labels.CheckVocabulary(vocab_size);
  JEBENA_CHECK_EQ(frames.NumUtterances(), num_utterances);
  JEBENA_CHECK_EQ(logits.NumRows(), frames.NumFrames());

  std::vector<Index> num_nodes(num_utterances);
  for (Index i = 0; i < num_utterances; ++i)
    num_nodes[i] = frames.Length(i) * (2 * Size(labels.Transcript(i)) + 1);
  const Tensor nodes = NumberPerFrame(Layout(device, num_nodes), ElementType::kFloat64);
  const Tensor log_norms = NumberPerFrame(frames), losses = Tensor::Empty(device, {num_utterances});
  const auto trellis = [frames, nodes, tokens = labels.Tokens()] {
    return kernels::CtcTrellis{frames.OnDevice(), tokens.GetLayout().OnDevice(),
                               nodes.GetLayout().OnDevice(), tokens.Data<Index>()};
  };
  Launch(device, frames.NumFrames(), 2 * vocab_size,
         kernels::ScoreCtcNodes{logits.GetView(), vocab_size, trellis(), log_norms.Data(),
                                nodes.Data<double>()});
  const Tensor step_shares = Tensor::EmptyLike(nodes), skip_shares = Tensor::EmptyLike(nodes);
  Launch(device, num_utterances, kNodeCost * nodes.GetLayout().MaxLength(),
         kernels::SumCtcPaths{trellis(), nodes.Data<double>(), step_shares.Data<double>(),
                              skip_shares.Data<double>(), losses.Data()});

  const Gradient gradient = logits.Grad();
  return WithBackward(
      losses, {gradient}, [=, logits = std::move(logits)](const Tensor &weights) mutable {
        Tensor term = Writable(std::move(logits));
        Launch(term.GetDevice(), term.NumRows(), 2 * vocab_size,
               kernels::CtcLogitsToGradient{term.GetView(), vocab_size, trellis(), log_norms.Data(),
                                            nodes.Data<double>(), losses.Data(), weights.Data()});
        gradient.Add(std::move(term));
      });
}

}  // namespace jebena
