#pragma once

#include <string>
#include <vector>

#include "model/network.h"
#include "train/losses.h"

// The student's encoder learns to predict the teacher's, through a linear projection that only
// training has. The two may differ in their features, widths and frame rates.

namespace jebena {

// Where augmentation has put an utterance's speech. Places are fractions of the whole length.
struct TimeMap {
  double speech_begin = 0, speech_end = 1;  // Between added pauses, before the time warp.
  double warp_from = 0, warp_to = 0;        // The place that the time warp moves; 0 for none.

  // The place in the original that is heard at this one. In a pause it is outside 0 to 1.
  double OriginOf(double place) const;
};

// The teacher's output for the utterances of a training set. Each column is standardised, so that
// a few loud ones do not take over the loss. Thread-safe.
class EncoderTargets {
 public:
  // `locations` has one for each utterance, for ReadObject; or an empty one. `teacher_hash` is for
  // the run's identity. Throws if there is no output at all.
  EncoderTargets(std::vector<std::string> locations, std::string teacher_hash);

  Index Dim() const { return Size(mean_); }
  const std::string &TeacherHash() const { return teacher_hash_; }
  // Interpolated to `num_frames` frames of the student's. A row of zeros is no target.
  // result: [num_frames, Dim()].
  Matrix Read(Index utterance, Index num_frames, const TimeMap &map) const;

 private:
  std::vector<std::string> locations_;
  std::string teacher_hash_;
  std::vector<float> mean_, scale_;
};

// Gives the network the projection to `dim` columns. No model file has it.
void AddTeacherProjection(Index dim, Index seed, Network *network);

// Adds `weight` times the projection's mean squared error, summed over the frames.
void AddTeacherTerm(const Network &network, const Tensor &encoded,
                    const std::vector<Matrix> &targets, float weight, PendingLosses *losses);

}  // namespace jebena
