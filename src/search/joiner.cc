#include "search/joiner.h"

#include <utility>

#include "search/hypothesis.h"
#include "text/blank_token.h"

namespace jebena {
namespace {

// Graph search merges the hypotheses of a recurrent predictor that agree in so many last tokens.
constexpr Index kRecurrentContext = 2;

std::uint64_t HashOfTokens(const Index *begin, const Index *end, Index last) {
  RandomKey key;
  for (; begin != end; ++begin) key = key.With(*begin);
  return key.Bits(last);
}

}  // namespace

Joiner::Joiner(const TransducerHead &head)
    : head_(head),
      dim_(head.output.weight.NumCols()),
      row_size_(head.output.weight.NumRows()),
      advance_{head.config.max_symbols, head.config.durations, head.VocabSize()} {
  const auto nothing = std::make_shared<PredictorState>();
  nothing->recent.assign(IsRecurrent() ? kRecurrentContext : head.predictor->ContextSize(), -1);
  nothing->memory = head.predictor->InitialState();
  start_ = After(nothing, kBlankToken);
}

std::uint64_t Joiner::RecentKeyAfter(const PredictorState &state, Index token) {
  const Index *first = state.recent.data(), *last = &state.recent.back();
  return token == kBlankToken ? HashOfTokens(first, last, *last)
                              : HashOfTokens(first + 1, last + 1, token);
}

std::uint64_t Joiner::KeyAfter(const PredictorState &state, Index token) const {
  if (IsRecurrent()) return RandomKey(state.key).Bits(token);
  return HashOfTokens(state.recent.data() + 1, state.recent.data() + state.recent.size(), token);
}

Joiner::State Joiner::After(const State &state, Index token) {
  const std::uint64_t key = KeyAfter(*state, token);
  State &next = states_[key];
  if (next) return next;
  next = std::make_shared<PredictorState>(PredictorState{key, state->recent, state});
  next->recent.erase(next->recent.begin());
  next->recent.push_back(token);
  return next;
}

void Joiner::Clear() {
  // A wide search needs the cache to hold the states of several frames. It is smaller for a
  // recurrent predictor, whose states are large and seldom recur.
  constexpr Index kFramesKept = 16, kMinRecurrentStates = 256, kMinStatelessStates = 4096;
  const Index num_rows = Size(log_probs_) / row_size_;
  if (Size(states_) > std::max<Index>(IsRecurrent() ? kMinRecurrentStates : kMinStatelessStates,
                                      kFramesKept * num_rows))
    states_.clear();
  log_probs_.clear();
}

Index Joiner::Request(const State &state, const float *frame) {
  requests_.push_back({state, frame});
  return Size(log_probs_) / row_size_ + Size(requests_) - 1;
}

void Joiner::RunPredictor() {
  std::vector<PredictorState *> states;
  std::vector<Index> tokens;
  for (const Row &row : requests_) {
    if (std::exchange(row.state->is_requested, true)) continue;
    states.push_back(row.state.get());
    tokens.push_back(row.state->recent.back());
  }
  if (states.empty()) return;
  Matrix memories(Size(states), Size(states.front()->before->memory));
  for (Index i = 0; i < Size(states); ++i)
    std::copy_n(states[i]->before->memory.begin(), memories.NumCols(), memories.Row(i));
  const std::vector<float> outputs =
      head_.decoder_proj(head_.predictor->Step(tokens, &memories)).ToHost();
  for (Index i = 0; i < Size(states); ++i) {
    states[i]->memory.assign(memories.Row(i), memories.Row(i + 1));
    states[i]->output.assign(outputs.begin() + i * dim_, outputs.begin() + (i + 1) * dim_);
    states[i]->before.reset();
  }
}

void Joiner::Run() {
  if (requests_.empty()) return;
  RunPredictor();
  const Index num_rows = Size(requests_), dim = dim_;
  inputs_.resize(num_rows * dim);
  for (Index i = 0; i < num_rows; ++i) {
    const float *predicted = requests_[i].state->output.data(), *encoded = requests_[i].frame;
    float *sum = &inputs_[i * dim];
#pragma omp simd
    for (Index j = 0; j < dim; ++j) sum[j] = predicted[j] + encoded[j];
  }
  requests_.clear();
  Device &device = head_.output.weight.GetDevice();
  std::vector<float> logits =
      head_.Logits(Tensor::Activations(device, {num_rows, dim}, inputs_)).ToHost();
  for (Index first = 0; first < Size(logits); first += row_size_) {
    NormaliseRows(&logits[first], 1, VocabSize());
    if (row_size_ > VocabSize())
      NormaliseRows(&logits[first + VocabSize()], 1, row_size_ - VocabSize());
  }
  log_probs_.insert(log_probs_.end(), logits.begin(), logits.end());
}

}  // namespace jebena
