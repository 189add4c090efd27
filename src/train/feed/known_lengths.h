#pragma once

#include <string>

#include "train/feed/corpus.h"

namespace jebena {

// lengths.safetensors in a run's directory: the lengths that its utterances had when it began. The
// batch plan follows from them, so without it a run could not resume once a file had vanished.
class KnownLengths {
 public:
  KnownLengths(std::string directory, const FeatureSource &source);

  // If the run resumes on the same ids, an utterance that can no longer be read gets its old
  // length, and so does one whose length is an estimate.
  void FillIn(Durations *durations) const;
  void SaveIfRunIsNew(const Durations &durations) const;

 private:
  std::string Path() const { return directory_ + "/lengths.safetensors"; }

  std::string directory_, ids_hash_;
  double frames_per_second_;
};

}  // namespace jebena
