#pragma once

#include <string>

namespace jebena {

class OptionSet;

struct CopyOptions {
  bool compress = false, binary = true, htk_in = false, sphinx_in = false;
  int method = 1;
  std::string num_frames_wspecifier;

  void Register(OptionSet *options);
};

// From a table to a table, or from one matrix's file to another.
void CopyFeatures(const CopyOptions &options, const std::string &from, const std::string &to);

}  // namespace jebena
