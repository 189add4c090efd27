#pragma once

#include <string>

#include "base/input.h"

namespace jebena {

class OptionSet;

struct LexiconOptions {
  bool remove_stress = false, mark_positions = false;

  void Register(OptionSet *options);
};

// The text of a dictionary with all of this one's entries, and then each word of `text` that it
// lacks: as the dictionary has it in another letter case, or else as guessed.
std::string MakeLexicon(Input *dictionary, Input *text, const LexiconOptions &options);

}  // namespace jebena
