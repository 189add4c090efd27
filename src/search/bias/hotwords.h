#pragma once

#include <string>
#include <vector>

#include "lm/id_table.h"

namespace jebena {

// Rewards the phrases of a list as a search spells them out, in units: a tokeniser's pieces or a
// graph's words. This is Aho and Corasick's automaton over the bytes of match keys
// (text/match_key.h), so any units that spell a phrase match it, and a step takes no longer with
// more phrases. Every occurrence earns its reward, also within or across another.
class Hotwords {
 public:
  struct Phrase {
    std::string key;
    float boost;  // For each of its tokens.
    Index num_tokens;
  };
  // The phrases' keys are distinct.
  Hotwords(const std::vector<Phrase> &phrases, std::vector<std::string> unit_keys);

  // The longest end of the text so far that begins a phrase.
  using Match = Id;
  static constexpr Match kStart = 1;  // Nothing but a word boundary.

  // Returns the change in what the text would earn if it ended here. So a phrase pays with its last
  // unit, and the next takes that back if it only lengthens the word.
  float Advance(Match *match, Index unit) const;
  // The largest reward of an unfinished phrase, times the share of it that has been spelt.
  float Promise(Match match) const { return nodes_[match].promise; }
  float LargestBoost() const { return largest_boost_; }

 private:
  static constexpr Match kNothing = 0;
  struct Node {
    Match parent;
    char byte;
    Match fallback = kNothing;  // Its longest proper end that is a node too.
    float reward = 0;           // Of all phrases that end here.
    float pending = 0;          // What a boundary would earn next.
    float promise = 0;
  };

  Match Child(Match match, char byte) const;
  Match AddChild(Match match, char byte);
  Match Next(Match match, char byte) const;

  std::vector<std::string> unit_keys_;
  std::vector<Node> nodes_;
  IdTable index_;  // Of the nodes, by parent and byte.
  float largest_boost_ = 0;
};

}  // namespace jebena
