#pragma once

#include <map>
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

struct UtteranceScore {
  ErrorCounts counts;
  std::size_t reference_hash = 0;  // Tells whether two systems were scored on the same words.
};

struct AlignedUtterance {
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
  std::map<std::string, UtteranceScore> utterances;  // Those, by id.
  BootstrapResult interval;
  Index num_without_hypothesis = 0, num_without_reference = 0;
  std::vector<AlignedUtterance> worst;                          // The most errors first.
  std::vector<Confusion> substitutions, deletions, insertions;  // The commonest first.

  const char *RateName() const { return by_character ? "CER" : "WER"; }
  std::string RateText() const;  // As in "5.82% WER".
};

// The counts are those of compute-wer --mode=present, with --cer if by character. Throws as
// CheckAlignable does.
ErrorAnalysis AnalyseErrors(const std::vector<TextLine> &references,
                            const std::vector<TextLine> &hypotheses,
                            const AnalysisOptions &options);

}  // namespace jebena
