#pragma once

#include <string>
#include <vector>

#include "data/augment/splicing.h"
#include "data/feature_source.h"

namespace jebena {

// Joins a corpus's short utterances into runs, and cuts its utterances up into babble. Utterances
// have the source's numbers, and each result is a function of the key. Thread-safe.
class UtteranceSplicer {
 public:
  // `source` is audio, and must outlive it.
  UtteranceSplicer(const FeatureSource &source, const JoinOptions &options)
      : source_(source), options_(options) {}

  // Offers a usable utterance, in ascending order.
  void Add(Index utterance, double seconds);

  // The most that a run adds to the utterance, at its own speed.
  double MaxAddedSeconds(Index utterance) const;
  // Those that follow it; often none.
  std::vector<Index> DrawFollowers(Index utterance, RandomKey key) const;
  // `first` is the audio of `utterance`, as Playback::distort gets it.
  Wave Join(Wave first, Index utterance, double speed, RandomKey key) const;

  Wave DrawBabble(Index num_samples, int sample_rate, double speed, RandomKey key) const;

 private:
  bool IsJoinable(Index utterance) const;
  Wave Read(Index utterance, double speed, int sample_rate) const;

  const FeatureSource &source_;
  JoinOptions options_;
  std::vector<Index> all_, joinable_;
  double longest_joinable_ = 0;
};

}  // namespace jebena
