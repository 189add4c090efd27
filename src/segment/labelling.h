#pragma once

#include <vector>

#include "recognizer/align/comparison.h"
#include "recognizer/pieces/splicer.h"
#include "segment/source_recordings.h"

namespace jebena {

// Why speech is left out.
enum class Flaw : char {
  kNone,
  kUnwritten,
  kDiffers,
  kNumeral,
  kDoubtful,
  kNoWords,
  kTooLong,
  kTooShort,
};

struct Label {
  Word word;  // With a flaw, it only marks the time.
  Flaw flaw = Flaw::kNone;
  bool is_from_model = false;
  Index speaker = 0;  // The first part of the SourceRecording that has the same one.
};

// What is said in a recording, as far as it is known. It does not depend on how that will be cut.
struct Labelling {
  std::vector<Label> labels;  // In order of time.
  SignalOutline outline;
  Index num_written = 0;  // Words of the text.
  double agreement = 0;   // As in Comparison.
};

// Labels one recording from the pieces of its first pass.
class Labeller {
 public:
  // The arguments must outlive it. A recording without text needs no aligner.
  Labeller(const SourceRecording &recording, const Engine &engine, const Aligner *aligner)
      : recording_(recording), engine_(engine), aligner_(aligner), hearing_(engine.Loaded()) {}

  void Add(const HeardPiece &piece);
  Labelling Finish();

 private:
  void LabelByText();

  const SourceRecording &recording_;
  const Engine &engine_;
  const Aligner *aligner_;
  Hearing hearing_;  // With text.
  Splicer splicer_;  // Without.
  Labelling result_;
};

}  // namespace jebena
