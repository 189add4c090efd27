#pragma once

#include <vector>

#include "base/matrix.h"
#include "lm/id_table.h"
#include "search/joiner.h"

namespace jebena {

// The acoustic scores of one utterance for graph search, like Kaldi's DecodableInterface. Each step
// reads one token or a blank. What the head remembers of earlier steps is a context, and all paths
// begin in context 0.
class AcousticScores {
 public:
  virtual ~AcousticScores() = default;

  // Replaces the frames with the utterance's next ones, as FrameSearch::Read takes them.
  virtual void SetFrames(Matrix frames) = 0;
  virtual Index NumFrames() const = 0;
  virtual Id ContextAfter(Id context, Id token) = 0;
  // Hypotheses with the same key merge. It is quicker to find than the context itself.
  virtual std::uint64_t KeyAfter(Id context, Id token) { return ContextAfter(context, token); }
  virtual FrameAdvance GetFrameAdvance() const { return {}; }
  // The token that a frame can read again without emitting it, and so cannot emit; else blank.
  virtual Id Repeatable(Id context) const = 0;
  // For each of the contexts, the log-probabilities of all tokens. Valid until the next call.
  virtual void Score(Index frame, const std::vector<Id> &contexts,
                     std::vector<const float *> *log_probs) = 0;
  // What each token earns besides, in a context that has just been scored; or null.
  virtual const float *Rewards(Id /*context*/) const { return nullptr; }

  // Garbage collection drops all contexts but the given ones, which get new numbers.
  virtual bool NeedsGarbageCollection() const { return false; }
  virtual void CollectGarbage(const std::vector<Id *> & /*contexts*/) {}
};

// The context is the last frame's token.
class CtcScores : public AcousticScores {
 public:
  // logits: [frames, vocabulary].
  explicit CtcScores(Matrix logits = {});

  void SetFrames(Matrix logits) override;
  Index NumFrames() const override { return log_probs_.NumRows(); }
  Id ContextAfter(Id, Id token) override { return token; }
  Id Repeatable(Id context) const override { return context; }
  void Score(Index frame, const std::vector<Id> &contexts,
             std::vector<const float *> *log_probs) override {
    log_probs->assign(contexts.size(), log_probs_.Row(frame));
  }

 private:
  Matrix log_probs_;
};

// A context is a state of the predictor. The joiner runs once for each, on a frame.
class TransducerScores : public AcousticScores {
 public:
  // frames: [frames, joiner dim], after encoder_proj. Without `start`, a sentence begins.
  explicit TransducerScores(Joiner *joiner, Matrix frames = {}, const Joiner::State &start = {});

  // The predictor has learnt a language model of the training text, which would count on top of a
  // graph's. The joiner gives it if it hears nothing (Meng et al., 2021), and each token then earns
  // back `weight` times its cost under that model.
  void SubtractInternalLm(float weight);

  const Joiner::State &StateOf(Id context) const { return contexts_[context].state; }

  void SetFrames(Matrix frames) override;
  Index NumFrames() const override { return frames_.NumRows(); }
  Id ContextAfter(Id context, Id token) override;
  std::uint64_t KeyAfter(Id context, Id token) override;
  FrameAdvance GetFrameAdvance() const override { return joiner_->GetFrameAdvance(); }
  Id Repeatable(Id) const override;
  void Score(Index frame, const std::vector<Id> &contexts,
             std::vector<const float *> *log_probs) override;
  const float *Rewards(Id context) const override {
    return contexts_[context].rewards.empty() ? nullptr : contexts_[context].rewards.data();
  }
  bool NeedsGarbageCollection() const override {
    return Size(contexts_) > 2 * num_collected_ + (joiner_->IsRecurrent() ? 1 << 10 : 1 << 14);
  }
  void CollectGarbage(const std::vector<Id *> &contexts) override;

 private:
  struct Entry {
    Joiner::State state;
    Index row = -1;  // In the joiner's output for the current frame.
    std::vector<float> rewards{};
  };

  Id Find(std::uint64_t key) const;
  Id Add(const Joiner::State &state);
  void ForgetRows();
  void SetRewards(const float *log_probs, Entry *entry) const;

  Joiner *joiner_;
  Matrix frames_;
  float internal_lm_weight_ = 0;
  std::vector<float> silence_;  // A frame of zeros.
  std::vector<Entry> contexts_;
  IdTable index_;  // Finds contexts by their states' keys.
  Index num_collected_ = 0;
  Index frame_ = -1;
  std::vector<Id> scored_;  // The contexts that have a row.
};

}  // namespace jebena
