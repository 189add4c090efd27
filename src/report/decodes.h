#pragma once

#include <string>
#include <vector>

namespace jebena {

// One decoded set of an experiment.
struct DecodeFiles {
  std::string subfolder;   // Such as "lm"; empty for the experiment's own folder.
  std::string set;         // Such as "test".
  std::string hypotheses;  // SET.hyp.
  std::string references;  // SET.ref; or else DATA/SET/text, which may not exist.
  std::string speakers;    // DATA/SET/utt2spk, which may not exist.
  std::string labellers;   // DATA/SET/utt2labeller, likewise.
};

// Each SET.hyp in the experiment's folder, then those in its subfolders that have a SET.wer, which
// the parts of an unfinished decode and the trials of tuning lack. Sorted by name within a folder.
// DATA is the first of `data_folders` that has the set.
std::vector<DecodeFiles> FindDecodes(const std::string &experiment,
                                     const std::vector<std::string> &data_folders);

}  // namespace jebena
