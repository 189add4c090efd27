#pragma once

#include <string>
#include <vector>

namespace jebena {

// One decoded set of an experiment.
struct DecodeFiles {
  std::string name;        // Such as "test" or "lm/test".
  std::string hypotheses;  // NAME.hyp.
  std::string references;  // NAME.ref; or else DATA/SET/text, which may not exist.
};

// Each SET.hyp in the experiment's folder, then those in its subfolders that have a SET.wer, which
// the parts of an unfinished decode and the trials of tuning lack. Sorted by name within a folder.
std::vector<DecodeFiles> FindDecodes(const std::string &experiment, const std::string &data);

}  // namespace jebena
