#pragma once

#include <string>

#include "feat/cmvn.h"

namespace jebena {

struct CmvnStatsOptions {
  std::string spk2utt, weights;
  bool binary = true;

  void Register(OptionSet *options);
};

// Writes a table of each utterance's or speaker's statistics; or, if `destination` is a file, their
// sum.
void ComputeCmvnTable(const CmvnStatsOptions &options, const std::string &rspecifier,
                      const std::string &destination);

// `stats_name` is a file, or a table: by speaker if `utt2spk` is given, and else by utterance. An
// utterance that has no statistics is skipped with a warning.
void ApplyCmvnToTable(const CmvnOptions &options, const std::string &utt2spk,
                      const std::string &stats_name, const std::string &rspecifier,
                      const std::string &wspecifier);

}  // namespace jebena
