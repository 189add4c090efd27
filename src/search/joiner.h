#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/heads/heads.h"
#include "search/moves.h"

namespace jebena {

// Where a transducer's predictor stands after some tokens. The predictor runs only once the joiner
// needs its output, since most hypotheses die before that.
struct PredictorState {
  std::uint64_t key;          // A hash of the tokens that decide it.
  std::vector<Index> recent;  // The last few, oldest first. Blank precedes the first, and -1 that.
  std::shared_ptr<const PredictorState> before{};  // Until it has run.
  std::vector<float> memory{}, output{};  // The predictor's own state, and decoder_proj's result.
  bool is_requested = false;
};

// Runs a transducer's predictor and joiner for searches on the host, on many hypotheses at once.
// Recent states are kept, so that hypotheses share them.
class Joiner {
 public:
  using State = std::shared_ptr<PredictorState>;

  explicit Joiner(const TransducerHead &head);

  Index VocabSize() const { return moves_.vocab_size; }
  const Moves &GetMoves() const { return moves_; }
  // The tokens in PredictorState::recent. Of a recurrent predictor, they only stand for its state.
  Index ContextSize() const { return Size(start_->recent); }
  bool IsRecurrent() const { return head_.predictor->ContextSize() == 0; }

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
  // The vocabulary's, and then any durations'. Valid until the next Run.
  const float *LogProbs(Index row) const { return log_probs_.data() + row * row_size_; }

 private:
  struct Row {
    State state;
    const float *frame;
  };
  void RunPredictor();

  const TransducerHead &head_;
  Index dim_, row_size_;
  Moves moves_;
  State start_;
  std::unordered_map<std::uint64_t, State> states_;
  std::vector<Row> requests_;
  std::vector<float> inputs_, log_probs_;
};

}  // namespace jebena
