#pragma once

#include <string>

#include "distributed/ranks.h"

namespace jebena {

// How a run uses its machines. All of these may change when it resumes.
struct RunOptions {
  std::string max_memory = "auto";
  Index keep_checkpoints = 3, keep_epochs = 5;
  double max_unreadable = 0.05;
  bool allow_changed_audio = false;
  RankOptions ranks;

  void Register(OptionSet *options);
  void Check() const;
  bool ToleratesUnreadable(Index num_unreadable, Index num_utterances) const;
  // 0 for auto.
  Index MaxMemoryBytes() const;
};

}  // namespace jebena
