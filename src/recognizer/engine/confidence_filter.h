#pragma once

#include <vector>

#include "model/model.h"
#include "recognizer/jebena.h"
#include "search/calibration.h"

namespace jebena {

// Calibrates a passage's confidences, and leaves out what is then too unsure.
struct ConfidenceFilter {
  void Apply(Passage *passage) const;

  Calibration calibration{};
  float min_confidence = 0;
  bool rejects_whole = false;  // A sentence of a grammar that lacks a word would be another.
};

struct ConfidenceOptions {
  std::vector<float> calibration;  // Empty for the model's.
  float min_confidence = 0;

  void Register(OptionSet *options);
  // Throws if a value is out of range.
  ConfidenceFilter FilterFor(const Model &model, bool has_sentences) const;
};

}  // namespace jebena
