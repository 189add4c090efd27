#pragma once

#include <vector>

#include "segment/labelling.h"

// From labels to utterances. A phrase is the labels between two pauses, and is kept or left out
// whole, since a cut anywhere else would clip a word. Dynamic programming joins the sound phrases
// so that the most words are kept; and among such ways, so that the cuts fall at long pauses and at
// the ends of sentences.

namespace jebena {

struct CuttingOptions {
  double min_seconds = 2, max_seconds = 20;
  double min_score = 0.8;

  void Register(OptionSet *options);
  void Check() const;
};

struct Cut {
  Span labels;
  TimeSpan time;
  Flaw flaw;  // An utterance has none.
};

// All the labels, as utterances and as stretches to leave out, in order.
std::vector<Cut> CutAtPauses(const Labelling &labelling, const CuttingOptions &options);

// The mean of their confidences.
double ScoreOf(const Labelling &labelling, Span labels);

}  // namespace jebena
