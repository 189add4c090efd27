#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/batch_plan.h"
#include "data/deferred_features.h"
#include "model/model.h"
#include "train/feed/durations.h"
#include "train/feed/supervision.h"
#include "train/feed/utterance_splicer.h"
#include "train/train_options.h"

namespace jebena {

class FrozenOutputs;

// Utterances ready for the network; each vector in use but `faults` has an entry for each.
struct Batch {
  std::vector<std::string> ids, texts;
  std::vector<Matrix> features;
  std::vector<DeferredFeatures> deferred;  // In their place, if a GPU is to compute them.
  std::vector<std::vector<Index>> transcripts;
  std::vector<Graph> spellings;         // With a lexicon.
  std::vector<Matrix> teacher_targets;  // With --teacher-weight: a row for each output frame.
  double seconds = 0;
  Index num_skipped = 0;            // Planned, but found unusable when read.
  std::vector<std::string> faults;  // The reason for each of those, which names it.

  Index NumFrames(Index u) const {
    return deferred.empty() ? features[u].NumRows() : deferred[u].NumFrames();
  }
  // float32 [frames, dim].
  Tensor PackFeatures(Device &device, Index dim) const {
    return deferred.empty() ? Tensor::Pack(device, features, dim)
                            : ComputeDeferred(deferred, device);
  }
};

// A transcribed data directory as one model can use it. An utterance that cannot be read, is too
// long, cannot be spelled, or for training has too few frames for its tokens, is left out and named
// in one warning; but a MachineError is thrown. Plans number the examples: the usable utterances,
// and then any clips with no words. Features and tokens are made anew for each batch. Thread-safe.
class Corpus {
 public:
  enum class Use { kTraining, kEvaluation };
  struct Extent {
    Index frames, tokens;
  };

  // Throws if no utterance is usable. `encoder` and `supervision` must outlive the corpus.
  Corpus(ModelInput input, const Durations &durations, const Encoder &encoder,
         const Supervision &supervision, TrainOptions options, Use use);

  const DataDir &Dir() const { return input_.Source().Dir(); }
  const std::string &Path() const { return Dir().path; }
  Index NumUsable() const { return Size(examples_); }
  bool HasSyntheticClips() const {
    return std::count(clips_.begin(), clips_.end(), Clip::kSynthetic) > 0;
  }
  Index NumExamples() const { return Size(num_frames_); }
  // Those left out before any batch was read, and those that have been left out by now.
  Index NumExcluded() const {
    return input_.Source().Dir().num_skipped + input_.Source().NumUtterances() - NumUsable();
  }
  Index NumSkipped() const;
  double Seconds() const;
  const Supervision &GetSupervision() const { return supervision_; }
  // From at most 100,000 transcripts, evenly spaced.
  TokenBigram EstimateBigram(Index vocab_size) const;
  // Of the usable utterances' ids, spellings and lengths, and of the noise and impulse responses.
  const std::string &Fingerprint() const { return fingerprint_; }

  // With --keep-frozen-output. Once it is filled, Load gives its matrices in place of features.
  FrozenOutputs &GetFrozenOutputs() const { return *frozen_outputs_; }

  // What a batch holds of the teacher's output, for each frame of features.
  Index TeacherValuesPerFrame() const;

  BatchPlan PlanEpoch(Index epoch) const;
  BatchPlan PlanSorted() const;

  // As stored, or augmented for a training step. The masks come later, on the device. An example's
  // features do not depend on the others'. They are deferred if `device` computes them.
  Batch Load(const std::vector<Index> &planned, std::optional<Index> step = std::nullopt,
             const DeviceTraits &device = {}) const;
  // An upper bound on what Load gives, unless the example's length is an estimate or from a wrong
  // table.
  Extent ExtentOf(Index example) const;
  // As Load({example}), but reads nothing: the features are zeros of that extent.
  Batch Placeholder(Index example) const;

 private:
  struct Example {
    Index utterance, num_tokens, min_frames;
  };
  enum class Clip { kNoise, kSynthetic, kBabble };
  struct Features {
    Matrix computed;
    std::optional<DeferredFeatures> deferred{};
    Index NumFrames() const { return deferred ? deferred->NumFrames() : computed.NumRows(); }
  };

  const UtteranceList &Utterances() const { return input_.Source().Dir().utterances; }
  bool IsClip(Index example) const { return example >= NumUsable(); }
  std::string IdOf(Index example) const;
  double SecondsOf(double num_frames) const;
  RandomKey AddExample(Index utterance, const Durations &durations, const Encoder &encoder,
                       RandomKey hash);
  void SetUpAugmentation();
  void AddClips(Clip kind, float share);
  bool IsAugmented(std::optional<Index> step) const {
    return step && *step >= options_.augment_from_step;
  }
  Index MaxJoinedFrames(const Example &example) const;
  std::string TextOf(Index example, std::optional<Index> step) const;
  Index BatchFrames() const;
  Index MaxPaddingFrames() const;
  void Append(Index example, Features features, std::optional<Index> step, Batch *batch) const;
  Features Read(Index example, std::optional<Index> step, bool defers) const;
  Features ReadUtterance(const Example &example, std::optional<Index> step, RandomKey key,
                         bool defers) const;
  Features ReadClip(Index example, RandomKey key, bool defers) const;
  double DrawSpeed(RandomKey key) const;
  Matrix ReadTeacherTargets(Index example, Index num_frames, std::optional<Index> step) const;
  void CheckLength(const Example &example, Index num_frames, double tolerance) const;
  void ReportSkipped(Index utterance, const std::string &reason) const;

  ModelInput input_;
  const Encoder &encoder_;
  const Supervision &supervision_;
  TrainOptions options_;
  Use use_;
  std::vector<Example> examples_;  // The usable utterances.
  std::vector<Index> num_frames_;  // Of each example.
  std::vector<Clip> clips_;
  std::unique_ptr<const WaveformAugmenter> augmenter_;
  std::unique_ptr<UtteranceSplicer> splicer_;  // If anything is joined or cut up.
  Index most_joinable_tokens_ = 0;
  std::shared_ptr<FrozenOutputs> frozen_outputs_;
  std::string fingerprint_;
  mutable std::mutex mutex_;
  mutable std::set<Index> skipped_;
};

}  // namespace jebena
