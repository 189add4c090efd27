#pragma once

#include <optional>
#include <string>

#include "search/calibration.h"
#include "text/edit_distance.h"
#include "train/feed/batch_feed.h"

namespace jebena {

// Counts errors, and also those that each hypothesis would make as the transcript of the utterance
// before it. A model that ignores the audio does no better on the right one.
class DevScore {
 public:
  void Add(const std::vector<std::string> &reference, const std::vector<std::string> &hypothesis);
  void SumOverRanks(ProcessGroup *group);

  const ErrorCounts &Errors() const { return errors_; }
  // What is wrong and what to try, if the model gives only blanks or ignores the audio; else empty.
  std::string Advice() const;

 private:
  ErrorCounts errors_;
  std::optional<std::vector<std::string>> last_reference_;
  Index num_compared_ = 0, errors_on_own_ = 0, errors_on_other_ = 0;  // Where the two differ.
};

struct Evaluation {
  Losses losses;
  DevScore score;                // Of the default search, in the units of Supervision.
  ConfidenceCounts confidences;  // Of its words, unless those units are a lexicon's.
};

void SumOverRanks(Losses *losses, ProcessGroup *group);

// Each rank evaluates a shard of every batch, and all get the same result. There is none if a stop
// signal comes first.
std::optional<Evaluation> Evaluate(const Network &network, const TrainOptions &options,
                                   const Denominator *denominator, BatchFeed *feed,
                                   ProcessGroup *group);

}  // namespace jebena
