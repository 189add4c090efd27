#include "recognizer/engine/confidence_filter.h"

#include <algorithm>
#include <utility>

#include "base/option_range.h"
#include "base/option_set.h"

namespace jebena {

void ConfidenceFilter::Apply(Passage *passage) const {
  bool is_whole = true, has_space = false;
  for (Word &word : std::exchange(passage->words, {})) {
    word.confidence = calibration(word.confidence);
    has_space |= word.follows_space;
    if (word.confidence < min_confidence) {
      is_whole = false;
      continue;
    }
    word.follows_space = std::exchange(has_space, false);
    passage->words.push_back(std::move(word));
  }
  if (!is_whole && rejects_whole)
    *passage = {passage->start, passage->end, {}, {}, /*is_rejected=*/true};
}

void ConfidenceOptions::Register(OptionSet *options) {
  options->Register(
      "min-confidence", &min_confidence,
      "Leave out words that are less sure, from 0 to 1; under a grammar, reject their "
      "sentences");
  options->Register("calibration", &calibration,
                    "SLOPE,OFFSET from asr-calibrate, in place of the model's; 1,0 gives raw "
                    "confidences");
}

ConfidenceFilter ConfidenceOptions::FilterFor(const Model &model, bool has_sentences) const {
  CheckOptionRange("min-confidence", min_confidence, 0, 1);
  const std::optional<Calibration> chosen = calibration.empty()
                                                ? Calibration::OfModel(model.training_summary)
                                                : Calibration::FromNumbers(calibration);
  if (!chosen)
    JEBENA_ERROR
        << "--calibration must be a slope from 0.01 to 100 and an offset from -100 to 100, "
        << "as asr-calibrate writes them.";
  return {*chosen, min_confidence, has_sentences};
}

}  // namespace jebena
