#pragma once

#include <string>
#include <vector>

#include "distributed/process_group.h"
#include "recognizer/engine/hole_filler.h"
#include "train/teacher/teacher_cache.h"

namespace jebena {

// Takes whole utterances through a model, once for both its words and its encoder's output. It
// works on the caller's thread, which owns the GPU in training, and so uses no Engine.
class Teacher {
 public:
  Teacher(const std::string &path, const DeviceOptions &device);

  const Model &GetModel() const { return model_.GetModel(); }

  // Adds these utterances of `audio` to the cache, a block at a time. `keys` has one for every
  // utterance. One that cannot be read is named and left out. The ranks share the work.
  void Run(const DataDir &audio, const std::vector<std::string> &keys,
           const std::vector<Index> &utterances, bool keeps_encoded, const TeacherCache &cache,
           ProcessGroup *group) const;

 private:
  struct Heard {
    std::string key;
    Piece piece;
    std::vector<float> speaker_mean;
  };

  std::vector<TeacherResult> RunBlock(const Inputs &inputs, const std::vector<std::string> &keys,
                                      const std::vector<Index> &block, bool keeps_encoded) const;
  void RunBatch(const std::vector<Heard> &batch, bool keeps_encoded,
                std::vector<TeacherResult> *results) const;

  LoadedModel model_;
  Searcher searcher_;
  HoleFiller filler_;
};

}  // namespace jebena
