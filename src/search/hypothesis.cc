#include "search/hypothesis.h"

#include "device/cpu/cpu_lanes.h"
#include "text/blank_token.h"

namespace jebena {

void Hypothesis::Add(Index token, Index frame, float confidence, Index duration) {
  tokens.push_back(token);
  frames.push_back(frame);
  confidences.push_back(confidence);
  if (duration >= 0) durations.push_back(duration);
}

void Hypothesis::Reverse() {
  std::reverse(tokens.begin(), tokens.end());
  std::reverse(frames.begin(), frames.end());
  std::reverse(confidences.begin(), confidences.end());
  std::reverse(durations.begin(), durations.end());
}

Hypothesis Hypothesis::Part(Index first, Index end) const {
  Hypothesis part;
  part.Append(*this, first, end);
  return part;
}

void Hypothesis::Append(const Hypothesis &other, Index first, Index end) {
  for (Index i = first; i < end; ++i)
    Add(other.tokens[i], other.frames[i], other.confidences[i],
        other.durations.empty() ? -1 : other.durations[i]);
}

float LogNormaliser(const float *logits, Index count) {
  const CpuLanes<> lanes;
  const float largest = lanes.Largest(count, [=](Index v) { return logits[v]; });
  return largest + std::log(lanes.Sum(count, [=](Index v) { return Exp(logits[v] - largest); }));
}

void NormaliseRows(float *logits, Index num_rows, Index num_cols) {
  for (float *row = logits; row < logits + num_rows * num_cols; row += num_cols) {
    const float normaliser = LogNormaliser(row, num_cols);
#pragma omp simd
    for (Index v = 0; v < num_cols; ++v) row[v] -= normaliser;
  }
}

// Few tokens can enter, so whole blocks are passed over with one vectorised test.
void FindLikeliestTokens(const float *log_probs, Index vocab_size, double floor,
                         BestItems<Index> *best) {
  constexpr Index kBlock = 32;
  best->Clear();
  for (Index first = kBlankToken + 1; first < vocab_size; first += kBlock) {
    const Index count = std::min(kBlock, vocab_size - first);
    const float *block = log_probs + first;
    if (CpuLanes<>().Largest(count, [=](Index i) { return block[i]; }) <= floor) continue;
    for (Index i = 0; i < count; ++i) {
      if (!(block[i] > floor)) continue;
      best->Offer(block[i], first + i);
      floor = std::max(floor, best->Threshold());
    }
  }
}

}  // namespace jebena
