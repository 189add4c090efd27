#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/input.h"

namespace jebena {

struct DictionaryEntry {
  std::string word;
  std::optional<float> probability;
  std::vector<std::string> units;  // At least one.
};

// Reads a pronunciation dictionary: lines of "WORD UNIT...". Takes CMUdict's "WORD(2)" and
// comments, and the probability that follows each word in Kaldi's lexiconp.txt. The Montreal Forced
// Aligner's three further numbers, which are about silence, are passed over. `is_unit` settles
// whether a number or a # is a unit. An Error from `take` gets the line's place.
void ReadDictionary(Input *input, const std::function<bool(const std::string &)> &is_unit,
                    const std::function<void(DictionaryEntry)> &take);

}  // namespace jebena
