#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "distributed/process_group.h"
#include "io/safetensors.h"
#include "train/feed/corpus.h"

namespace jebena {

// What an encoder's frozen first layers give for each utterance of a corpus. Without augmentation
// that is the same in every epoch, so it is computed once, into files of about ten minutes of audio
// in EXP/frozen. A file has a hash of its features and of the layers, and a later process keeps
// those that still fit.
class FrozenOutputs {
 public:
  // The encoder must outlive it.
  explicit FrozenOutputs(const Encoder &encoder) : encoder_(encoder) {}

  // All ranks call it, and share the work. `name` tells corpora apart.
  void Fill(const Corpus &corpus, const Network &network, const TrainOptions &options,
            const std::string &experiment, const std::string &name, ProcessGroup *group);
  bool IsFilled() const { return is_filled_; }
  static void Remove(const std::string &experiment);

  // Thread-safe. Throws for an utterance that Fill could not read.
  Matrix Read(const std::string &id) const;
  // Zeros, in the shape of the output for so many frames of features.
  Matrix Placeholder(Index num_frames) const;

 private:
  struct Place {
    Index file, utterance;
  };

  void Open(const std::string &path);

  const Encoder &encoder_;
  std::vector<SafetensorsReader> files_;
  std::unordered_map<std::string, Place> places_;
  bool is_filled_ = false;
};

}  // namespace jebena
