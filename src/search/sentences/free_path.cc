#include "search/sentences/free_path.h"

#include <algorithm>
#include <utility>

#include "search/confidence.h"
#include "text/blank_token.h"

namespace jebena {

FreePath::FreePath(Joiner *joiner, Joiner::State start, const std::vector<Index> &unspoken_tokens)
    : joiner_(joiner),
      start_(std::move(start)),
      acoustics_(NewScores()),
      unspoken_tokens_(&unspoken_tokens),
      advance_(acoustics_->GetFrameAdvance()) {}

std::unique_ptr<AcousticScores> FreePath::NewScores() const {
  if (joiner_ == nullptr) return std::make_unique<CtcScores>();
  return std::make_unique<TransducerScores>(joiner_, Matrix(), start_);
}

Joiner::State FreePath::End() const {
  if (joiner_ == nullptr) return nullptr;
  return static_cast<const TransducerScores &>(*acoustics_).StateOf(context_);
}

void FreePath::Read(Matrix frame) {
  const Index vocab_size = advance_.vocab_size > 0 ? advance_.vocab_size : frame.NumCols();
  acoustics_->SetFrames(std::move(frame));
  std::vector<const float *> rows;
  for (Index round = 0; due_ == num_frames_; ++round) {
    acoustics_->Score(0, {context_}, &rows);
    const float *log_probs = rows.front();
    const auto token =
        static_cast<Id>(std::max_element(log_probs, log_probs + vocab_size) - log_probs);
    std::pair<float, Index> move{-HUGE_VALF, 1};
    advance_.ForEach(log_probs, token == kBlankToken, round, [&](Index frames, float log_prob) {
      if (log_prob > move.first) move = {log_prob, frames};
    });
    cost_ += advance_.BestLogProb(log_probs) - move.first - log_probs[token];
    due_ += move.second;
    if (token != kBlankToken &&
        std::count(unspoken_tokens_->begin(), unspoken_tokens_->end(), token) == 0) {
      const float confidence = TokenConfidence(log_probs[token], log_probs[kBlankToken]);
      if (token != acoustics_->Repeatable(context_))
        spoken_.Add(token, num_frames_, confidence, advance_.Duration(move.second));
      else
        spoken_.confidences.back() = std::max(spoken_.confidences.back(), confidence);
    }
    context_ = acoustics_->ContextAfter(context_, token);
  }
  ++num_frames_;
}

}  // namespace jebena
