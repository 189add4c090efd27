#pragma once

#include <string>
#include <vector>

#include "io/text_lines.h"
#include "text/bootstrap.h"
#include "text/edit_distance.h"

namespace jebena {

class OptionSet;

enum class ScoringUnit { kAuto, kWord, kCharacter };

struct AnalysisOptions {
  ScoringUnit unit = ScoringUnit::kAuto;
  Index num_worst = 20, num_confusions = 15;

  void Register(OptionSet *options);
  void Check() const;
};

struct WrongUtterance {
  std::string id;
  ErrorCounts counts;
  std::vector<WordPair> alignment;
};

struct Confusion {
  WordPair pair;
  Index count = 0;
};

struct ErrorAnalysis {
  bool by_character = false;
  ErrorCounts total;  // Over the utterances that have both a reference and a hypothesis.
  BootstrapResult interval;
  Index num_without_hypothesis = 0, num_without_reference = 0;
  std::vector<WrongUtterance> worst;                            // The most errors first.
  std::vector<Confusion> substitutions, deletions, insertions;  // The commonest first.
};

// The counts are those of compute-wer --mode=present, with --cer if by character. Throws as
// CheckAlignable does.
ErrorAnalysis AnalyseErrors(const std::vector<TextLine> &references,
                            const std::vector<TextLine> &hypotheses,
                            const AnalysisOptions &options);

}  // namespace jebena
