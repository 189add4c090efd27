#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/sentences/jsgf_tokens.h"

namespace jebena {

// What a rule, or a part of one, stands for. <NULL> is a sequence of nothing, and <VOID> a choice
// among nothing.
struct JsgfExpansion {
  enum class Kind { kWords, kTag, kReference, kSequence, kChoice, kOptional, kRepeat } kind;
  Index line;
  std::string text{};
  std::vector<JsgfExpansion> parts{};
  float weight = 1;  // As a part of a choice.
};

struct JsgfRules {
  std::map<std::string, JsgfExpansion> by_name;  // It has all that are referred to.
  JsgfExpansion root;                            // A choice among the public ones.
};

// `origin` names the file in messages.
JsgfRules ParseJsgfRules(const std::vector<JsgfToken> &tokens, const std::string &origin);

}  // namespace jebena
