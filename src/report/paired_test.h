#pragma once

#include "report/error_analysis.h"

namespace jebena {

// A system against a baseline, on the utterances that both were scored on.
struct PairedTest {
  enum class Verdict {
    kBetter,
    kWorse,
    kNotSignificant,
    kSameErrors,         // Each utterance has as many in both.
    kNoSharedUtterance,  // These two have no figures.
    kOtherReferences,
  };

  Verdict verdict = Verdict::kNoSharedUtterance;
  Index num_utterances = 0;
  Index num_better = 0, num_worse = 0;  // Utterances on which the system has fewer or more errors.
  double difference = 0;                // Its error rate minus the baseline's, in points.
  BootstrapResult interval{};           // Of the difference.
};

// The figures are those that compute-wer --mode=present gives for two hypothesis files.
PairedTest CompareSystems(const ErrorAnalysis &baseline, const ErrorAnalysis &system);

}  // namespace jebena
