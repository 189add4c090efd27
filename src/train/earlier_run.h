#pragma once

#include <string>

#include "train/given_options.h"

namespace jebena {

// What the latest whole checkpoint of a directory decides for the run that resumes it.
struct EarlierRun {
  std::string precision = "auto";
  std::string identity;  // Empty if there is no checkpoint.

  static EarlierRun In(const std::string &directory);

  // Its --size, which a move to another device must not change; or empty.
  std::string ModelSize() const;
  // A checkpoint that lacks some of today's options is from an earlier release, whose defaults may
  // differ. Its run keeps its own for all that the user has not given, and what it did not know of
  // stays off.
  TrainOptions WithItsDefaults(TrainOptions options, const GivenOptions &given) const;
};

}  // namespace jebena
