#pragma once

#include <functional>
#include <string>
#include <vector>

#include "recognizer/align/comparison.h"

namespace jebena {

struct TextAlignerOptions {
  std::string lexicon;
  Head head = Head::kAuto;
  double min_agreement = 0.4;
  // No option: whether a mark that stands alone becomes part of its word, to share its cue.
  bool joins_marks = false;

  void Register(OptionSet *options);
};

struct Alignment {
  // Words that were not spoken last no time, and their confidence is 0.
  std::vector<Passage> paragraphs;
  double seconds = 0;     // Of the audio.
  std::string objection;  // Why the text cannot be aligned; empty if it can.
};

// Times the words of a text in audio of any length.
class TextAligner {
 public:
  // The engine must outlive it.
  TextAligner(const Engine &engine, const TextAlignerOptions &options);

  // Calls `take` for each input, in order. Throws at audio that cannot be read. `origin` names the
  // texts in a warning.
  void Run(const Inputs &inputs, const std::function<std::string(Index)> &text_of,
           const std::string &origin, const std::function<void(Index, Alignment)> &take) const;
  // For one input. Throws the objection.
  Alignment Align(const Inputs &input, const std::string &text, const std::string &origin) const;

 private:
  std::string ObjectionTo(const std::vector<WrittenWord> &text, const Hearing &hearing,
                          const Comparison &comparison) const;

  const Engine &engine_;
  TextAlignerOptions options_;
  Aligner aligner_;
  FirstPass first_pass_;
};

}  // namespace jebena
