#pragma once

#include <memory>
#include <vector>

#include "search/graph/acoustic_scores.h"
#include "search/hypothesis.h"

namespace jebena {

// Greedy search over all tokens, costed as graph search costs a path, so that the two compare.
class FreePath {
 public:
  // The joiner is null for a CTC head. It and the tokens must outlive the path. `start` is the
  // predictor's state; null for that at the start of an utterance.
  FreePath(Joiner *joiner, Joiner::State start, const std::vector<Index> &unspoken_tokens);

  // frame: one row, as FrameSearch::Read takes it.
  void Read(Matrix frame);

  double Cost() const { return cost_; }
  const Hypothesis &Spoken() const { return spoken_; }
  bool SkipsNextFrame() const { return due_ > num_frames_; }
  const Joiner::State &Start() const { return start_; }
  Joiner::State End() const;
  // With no frames. Their paths begin as this one does.
  std::unique_ptr<AcousticScores> NewScores() const;

 private:
  Joiner *joiner_;
  Joiner::State start_;
  std::unique_ptr<AcousticScores> acoustics_;
  const std::vector<Index> *unspoken_tokens_;
  FrameAdvance advance_;
  Id context_ = 0;
  Index num_frames_ = 0, due_ = 0;
  double cost_ = 0;
  Hypothesis spoken_;
};

}  // namespace jebena
