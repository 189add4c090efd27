#pragma once

#include <string>

namespace jebena {

class OptionSet;

struct AlignTextOptions {
  std::string gap = "<eps>", separator = ";";

  void Register(OptionSet *options);
};

// Writes each utterance's pairs of words as Kaldi's align-text does. One that has no hypothesis is
// skipped with a warning.
void AlignTables(const AlignTextOptions &options, const std::string &ref_rspecifier,
                 const std::string &hyp_rspecifier, const std::string &wspecifier);

}  // namespace jebena
