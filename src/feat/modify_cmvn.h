#pragma once

#include <string>

namespace jebena {

class OptionSet;

struct ModifyCmvnOptions {
  std::string fake_dims;  // Columns, separated by colons, that get the mean 0 and the variance 1.
  bool gives_moments = false;

  void Register(OptionSet *options);
};

// Copies a table of the statistics that feat/cmvn.h describes.
void ModifyCmvnTable(const ModifyCmvnOptions &options, const std::string &rspecifier,
                     const std::string &wspecifier);

}  // namespace jebena
