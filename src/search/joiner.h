#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/heads/heads.h"
#include "search/frame_advance.h"

namespace jebena {

// The state of a transducer's predictor (icefall's decoder) after some tokens. The predictor runs
// only once the joiner needs its output, since most hypotheses die before that.
struct PredictorState {
  std::uint64_t key;  // A hash of the tokens that decide it.
  // The last few tokens, oldest first. A sentence starts with blank, padded on the left with -1.
  std::vector<Index> recent;
  std::shared_ptr<const PredictorState> before{};  // The previous state, until this one has run.
  std::vector<float> memory{}, output{};  // The predictor's own state, and decoder_proj's result.
  bool is_requested = false;
};

// Runs a transducer's predictor and joiner for searches on the host, on many hypotheses at once.
// Recent states are kept, so that hypotheses share them.
class Joiner {
 public:
  using State = std::shared_ptr<PredictorState>;

  explicit Joiner(const TransducerHead &head);

  Index VocabSize() const { return advance_.vocab_size; }
  const FrameAdvance &GetFrameAdvance() const { return advance_; }
  // The tokens in PredictorState::recent. Of a recurrent predictor, they only stand for its state.
  Index ContextSize() const { return Size(start_->recent); }
  bool IsRecurrent() const { return head_.IsRecurrent(); }

  const State &Start() const { return start_; }
  // The joiner must have run on `state`.
  State After(const State &state, Index token);
  // That state's key, without making it.
  std::uint64_t KeyAfter(const PredictorState &state, Index token) const;
  // A hash of the recent tokens after one more, or after a blank.
  static std::uint64_t RecentKeyAfter(const PredictorState &state, Index token);

  // Forgets the rows so far.
  void Clear();
  // Asks the next Run for a row, and returns its number. `frame` is a row of encoder_proj's output,
  // and must last until then.
  Index Request(const State &state, const float *frame);
  void Run();
  // The log-probabilities of the tokens, and then of any durations. Valid until the next Run.
  const float *LogProbs(Index row) const { return log_probs_.data() + row * row_size_; }

 private:
  struct Row {
    State state;
    const float *frame;
  };
  void RunPredictor();

  const TransducerHead &head_;
  Index dim_, row_size_;
  FrameAdvance advance_;
  State start_;
  std::unordered_map<std::uint64_t, State> states_;
  std::vector<Row> requests_;
  std::vector<float> inputs_, log_probs_;
};

}  // namespace jebena
