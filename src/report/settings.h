#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/decodes.h"

namespace jebena {

using Metadata = std::map<std::string, std::string>;  // Of a safetensors file.

struct Setting {
  std::string name, value;
  // The file that lists only what was given, such as "lm/decode.conf"; empty for training's.
  std::string file{};
};

// How an experiment was trained and decoded, from the metadata of its checkpoint and final model,
// a recipe's `inputs`, and each decode.conf. Any of them may be missing. Every decode.conf that
// exists also gives a setting with no name, so that an empty one can be told from none.
std::vector<Setting> ReadSettings(const std::string &folder, const Metadata &checkpoint,
                                  const Metadata &model, const std::vector<DecodeFiles> &decodes);

}  // namespace jebena
