#pragma once

#include <memory>
#include <string>

#include "base/option_range.h"

namespace jebena {

class EncoderTargets;

struct TeacherOptions {
  std::string model, cache;  // Paths, which may change when a run resumes.
  float min_score = 0.8f;
  float weight = 0;  // Of the regression on its encoder's output.

  // These two are no options, but follow from the data.
  std::shared_ptr<const EncoderTargets> targets{};  // Null if there is no regression.
  std::string summary{};  // Lines for the model's account of its training.

  void Check() const {
    CheckOptionRange("teacher-min-score", min_score, 0, 1);
    CheckOptionRange("teacher-weight", weight, 0, 1000);
  }
};

}  // namespace jebena
