#include "search/beam/device_search.h"

#include "device/device_array.h"
#include "device/launch.h"
#include "device/log_math.h"
#include "device/profile.h"
#include "nn/ops/linear.h"
#include "search/beam/ctc_search.h"
#include "search/confidence.h"
#include "text/blank_token.h"

// Each utterance has `beam_size` slots, and each frame stores a back-pointer and a token for each
// slot. The host traces the best path back at the end.

namespace jebena {
namespace kernels {

// The first i < count with the largest value(i); 0 if none is a number.
template <class Lanes, class Value>
JEBENA_DEVICE Index FirstLargest(Lanes lanes, Index count, Value value) {
  const auto largest = lanes.Largest(count, value);
  return -lanes.Largest(count, [&](Index i) { return value(i) == largest ? -i : -count; }) % count;
}

struct BeamSlot {
  double score;  // kLogZero in an empty slot.
  Index length;
  RandomKey token_hash;  // A hash of the tokens.
  float log_norm = 0;    // The log-sum-exp of its logits at the current frame.
};

struct BeamStep {
  Index parent, token;
  float confidence;
};

struct TransducerBeams {
  Boundaries frames;
  Index t, beam_size, context_size, second_blank;
};

struct JoinBeams : TransducerBeams {
  View encoder, decoder, joined;

  JEBENA_KERNEL(Index slot) {
    const Index u = slot / beam_size;
    auto *y = lanes.Row(joined, slot);
    if (t >= frames.Length(u)) return lanes.For(joined.stride, [&](Index c) { y[c] = 0.0f; });
    const auto *a = lanes.Row(encoder, frames.Begin(u) + t);
    const auto *b = lanes.Row(decoder, (slot + 1) * context_size - 1);
    lanes.For(joined.stride, [&](Index c) { y[c] = Tanh(a[c] + b[c]); });
  }
};

struct AdvanceBeams : TransducerBeams {
  static constexpr bool kTakesBlock = true;
  View logits;
  BeamSlot *all_slots, *all_next;
  Index *all_contexts, *all_next_contexts;  // [slots, context_size]
  BeamStep *all_steps;                      // [frames, beam_size]

  JEBENA_KERNEL(Index u) {
    if (t >= frames.Length(u)) return;
    const Index first = u * beam_size, vocab_size = logits.stride;
    BeamSlot *slots = all_slots + first, *next = all_next + first;
    BeamStep *steps = all_steps + (frames.Begin(u) + t) * beam_size;
    for (Index s = 0; s < beam_size; ++s) {
      const auto *z = lanes.Row(logits, first + s);
      const float log_norm = LogSumExp(lanes, vocab_size, [&](Index v) -> float { return z[v]; });
      lanes.Once([&] {
        slots[s].score -= log_norm;
        slots[s].log_norm = log_norm;
        next[s] = {kLogZero, 0, RandomKey()};
        steps[s] = {0, kBlankToken, 0};
      });
    }

    // Takes the candidates best first, the earlier of two equal ones first.
    const auto *z = lanes.Row(logits, first);
    const auto score_of = [&](Index i) { return slots[i / vocab_size].score + float{z[i]}; };
    double last_score = HUGE_VAL;
    for (Index rank = 0, last = -1; rank < beam_size; ++rank) {
      const auto remaining = [&](Index i) {
        const double score = score_of(i);
        return (score < last_score) | ((score == last_score) & (i > last)) ? score : kLogZero;
      };
      const Index best = FirstLargest(lanes, beam_size * vocab_size, remaining);
      const double score = remaining(best);
      if (score == kLogZero) break;
      lanes.Once([&] {
        const Index parent = best / vocab_size;
        const float log_norm = slots[parent].log_norm;
        const float blank = z[parent * vocab_size + kBlankToken];
        const float confidence = TokenConfidence(float{z[best]} - log_norm, blank - log_norm);
        const Index token = best % vocab_size;
        Keep(slots, {parent, token == second_blank ? kBlankToken : token, confidence}, score, next,
             steps);
      });
      last = best;
      last_score = score;
    }

    Index *contexts = all_contexts + first * context_size;
    Index *next_contexts = all_next_contexts + first * context_size;
    lanes.For(beam_size * context_size, [&](Index i) {
      const BeamStep step = steps[i / context_size];
      const Index from = i % context_size + (step.token == kBlankToken ? 0 : 1);
      next_contexts[i] =
          from == context_size ? step.token : contexts[step.parent * context_size + from];
    });
    lanes.For(beam_size * context_size, [&](Index i) { contexts[i] = next_contexts[i]; });
    lanes.For(beam_size, [&](Index s) { slots[s] = next[s]; });
  }

  // Adds a candidate to the slot that has its tokens, or else to the first empty one.
  JEBENA_INLINE static void Keep(const BeamSlot *slots, BeamStep step, double score, BeamSlot *next,
                                 BeamStep *steps) {
    BeamSlot candidate{score, slots[step.parent].length, slots[step.parent].token_hash};
    if (step.token != kBlankToken) {
      ++candidate.length;
      candidate.token_hash = candidate.token_hash.With(step.token);
    }
    Index s = 0;
    for (; next[s].score != kLogZero; ++s) {
      if (next[s].token_hash.Bits(0) != candidate.token_hash.Bits(0)) continue;
      next[s].score += log1p(exp(score - next[s].score));
      return;
    }
    next[s] = candidate;
    steps[s] = step;
  }
};

struct BestToken {
  Index token;
  float confidence;
};

struct ChooseBestTokens {
  View logits;
  BestToken *choices;

  JEBENA_KERNEL(Index t) {
    const auto *z = lanes.Row(logits, t);
    const auto logit = [&](Index v) -> float { return z[v]; };
    const Index best = FirstLargest(lanes, logits.stride, logit);
    const float log_norm = LogSumExp(lanes, logits.stride, logit);
    lanes.Once([&] {
      choices[t] = {best, TokenConfidence(logit(best) - log_norm, logit(kBlankToken) - log_norm)};
    });
  }
};

}  // namespace kernels

namespace {

// The best score per token wins, counting the tokens of the initial context.
Hypothesis TraceBestSlot(const kernels::BeamSlot *slots, const kernels::BeamStep *steps,
                         Index num_frames, Index beam_size, Index context_size) {
  BestItems<Index> best(1);
  for (Index s = 0; s < beam_size; ++s)
    best.Offer(slots[s].score / static_cast<double>(slots[s].length + context_size), s);
  Hypothesis result;
  for (Index t = num_frames - 1, s = best.Items().front().second; t >= 0; --t) {
    const kernels::BeamStep step = steps[t * beam_size + s];
    s = step.parent;
    if (step.token != kBlankToken) result.Add(step.token, t, step.confidence);
  }
  result.Reverse();
  return result;
}

}  // namespace

std::vector<Hypothesis> SearchTransducerOnDevice(const TransducerHead &head, const Tensor &encoded,
                                                 Index beam_size, Index second_blank) {
  const OpScope scope("Search");
  JEBENA_CHECK(head.config.IsStateless() && !head.IsRecurrent());
  const Index context_size = head.predictor->ContextSize();
  Device &device = encoded.GetDevice();
  const Layout &frames = encoded.GetLayout();
  const Index num_slots = frames.NumUtterances() * beam_size;
  std::vector<kernels::BeamSlot> first_slots(num_slots, {kLogZero, 0, RandomKey()});
  std::vector<Index> first_contexts(num_slots * context_size, -1);
  for (Index s = 0; s < num_slots; ++s) {
    if (s % beam_size == 0) first_slots[s].score = 0;
    first_contexts[(s + 1) * context_size - 1] = kBlankToken;
  }
  const DeviceArray<kernels::BeamSlot> slots(device, first_slots), next(device, num_slots);
  // The decoder takes each slot's context as an utterance, whose last row is the result.
  const Tensor contexts = Tensor::FromHost(device, {Size(first_contexts)}, first_contexts,
                                           Layout(device, std::vector(num_slots, context_size)));
  const Tensor next_contexts = Tensor::EmptyLike(contexts);
  const DeviceArray<kernels::BeamStep> steps(device, frames.NumFrames() * beam_size);

  const Tensor encoder = head.encoder_proj(encoded);
  const Tensor decoder_weight = head.decoder_proj.weight.InActivationType();
  const Tensor output_weight = head.output.weight.InActivationType();
  const Tensor joined = Tensor::Empty(device, {num_slots, encoder.NumCols()}, encoder.Type());
  for (Index t = 0; t < frames.MaxLength(); ++t) {
    const kernels::TransducerBeams beams{frames.OnDevice(), t, beam_size, context_size,
                                         second_blank};
    const Tensor decoder =
        Linear((*head.predictor)(contexts, {}), decoder_weight, head.decoder_proj.bias);
    Launch(device, num_slots, joined.NumCols(),
           kernels::JoinBeams{beams, encoder.GetView(), decoder.GetView(), joined.GetView()});
    const Tensor logits = Linear(joined, output_weight, head.output.bias);
    Launch(
        device, frames.NumUtterances(), beam_size * beam_size * logits.NumCols(),
        kernels::AdvanceBeams{beams, logits.GetView(), slots.Data(), next.Data(),
                              contexts.Data<Index>(), next_contexts.Data<Index>(), steps.Data()});
  }

  const std::vector<kernels::BeamSlot> last_slots = slots.ToHost();
  const std::vector<kernels::BeamStep> all_steps = steps.ToHost();
  std::vector<Hypothesis> results(frames.NumUtterances());
  for (Index u = 0; u < Size(results); ++u)
    results[u] =
        TraceBestSlot(&last_slots[u * beam_size], all_steps.data() + frames.Begin(u) * beam_size,
                      frames.Length(u), beam_size, context_size);
  return results;
}

std::vector<Hypothesis> SearchCtcGreedilyOnDevice(const Tensor &logits) {
  const OpScope scope("Search");
  const Layout &frames = logits.GetLayout();
  const DeviceArray<kernels::BestToken> best(logits.GetDevice(), frames.NumFrames());
  Launch(logits.GetDevice(), frames.NumFrames(), 4 * logits.NumCols(),
         kernels::ChooseBestTokens{logits.GetView(), best.Data()});
  const std::vector<kernels::BestToken> all_choices = best.ToHost();
  std::vector<Hypothesis> results(frames.NumUtterances());
  for (Index u = 0; u < Size(results); ++u) {
    const kernels::BestToken *choices = all_choices.data() + frames.Begin(u);
    for (Index t = 0; t < frames.Length(u); ++t)
      AddGreedyCtcFrame(choices[t].token, t > 0 ? choices[t - 1].token : kBlankToken, t,
                        choices[t].confidence, &results[u]);
  }
  return results;
}

}  // namespace jebena
