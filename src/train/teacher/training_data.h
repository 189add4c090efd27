#pragma once

#include <memory>
#include <string>

#include "distributed/process_group.h"
#include "train/init/starting_point.h"
#include "train/teacher/encoder_targets.h"
#include "train/train_model.h"

namespace jebena {

// The sets of a run, in which every utterance has words, and the tokeniser that spells them.
struct TrainingData {
  // With --teacher, this first has it label what has no transcript, and keep its encoder's output
  // if --teacher-weight asks for that. What it has done before is not done again. `paths.lang` may
  // then be the teacher, for its tokeniser; or a folder that does not exist, in which to learn one.
  // The teacher runs on `device`.
  static TrainingData Read(const TrainPaths &paths, const GivenOptions &given,
                           const StartingPoint &start, const DeviceOptions &device,
                           ProcessGroup *group);

  Tokenizer tokenizer;
  DataDir train, dev;
  std::shared_ptr<const EncoderTargets> targets{};  // By the utterances of `train`; or null.
  std::string summary{};  // A "name: value" line for each set that has model-labelled utterances.
};

}  // namespace jebena
