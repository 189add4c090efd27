#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lm/id_table.h"

namespace jebena {

// Contextual biasing: rewards the phrases of a list as a search emits them. A unit is a tokeniser's
// piece or a graph's word. This is an Aho-Corasick automaton over the bytes of match keys
// (text/match_key.h), so any units that spell a phrase match it, and a step takes no longer with
// more phrases. Every occurrence earns its reward, also within or across another.
class Hotwords {
 public:
  struct Phrase {
    std::string key;
    float boost;  // For each of its tokens.
    Index num_tokens;
  };
  using UnitKeys = std::shared_ptr<const std::vector<std::string>>;
  // The phrases' keys are distinct.
  Hotwords(const std::vector<Phrase> &phrases, UnitKeys unit_keys);

  // The automaton's state: the longest suffix of the text that is a prefix of a phrase.
  using Match = Id;
  static constexpr Match kStart = 1;  // Nothing but a word boundary.

  // Returns the change in the text's reward, were it to end here. So a phrase is rewarded at its
  // last unit, and loses the reward if the next unit continues the same word.
  float Advance(Match *match, Index unit) const;
  // For pruning only: the largest reward of a partly matched phrase, times the fraction matched.
  float Lookahead(Match match) const { return nodes_[match].lookahead; }
  float LargestBoost() const { return largest_boost_; }

 private:
  static constexpr Match kNothing = 0;
  struct Node {
    Match parent;
    char byte;
    Match failure_link = kNothing;  // The longest proper suffix that is a node.
    float reward = 0;               // Of all phrases that end here.
    float pending = 0;              // The reward if a word boundary comes next.
    float lookahead = 0;
  };

  Match Child(Match match, char byte) const;
  Match AddChild(Match match, char byte);
  Match Next(Match match, char byte) const;

  UnitKeys unit_keys_;
  std::vector<Node> nodes_;
  IdTable index_;  // Of the nodes, by parent and byte.
  float largest_boost_ = 0;
};

}  // namespace jebena
