#pragma once

#include <string>

namespace jebena {

class OptionSet;

// The values are scaled first, and raised to the power last.
struct CopyMatrixOptions {
  float scale = 1, power = 1;
  bool takes_log = false, takes_exp = false, takes_softmax = false;
  bool binary = true;

  void Register(OptionSet *options);
};

// From a table to a table, or from one matrix's file to another. Like Kaldi, it writes float32.
void CopyMatrices(const CopyMatrixOptions &options, const std::string &from, const std::string &to);

}  // namespace jebena
