#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/index.h"

// A match key is text in a form for comparing what a user typed with what a model writes. It is in
// Unicode's NFKC with case folded. Spaces, word marks, dashes and sentence punctuation become one
// boundary, as do both sides of each character of a script without spaces. So the key of a text is
// the keys of its pieces end to end, less repeated boundaries.

namespace jebena {

inline constexpr char kKeyBoundary = ' ';

// In Turkish and Azeri, I is the capital of ı rather than of i.
std::string MatchKey(std::string_view text, bool is_turkic);
// Of a piece that stands for one byte.
std::string MatchKeyOfByte(char byte);

// Spells phrases in units, such as a tokeniser's pieces, of which it needs only the keys.
class KeySpeller {
 public:
  KeySpeller(std::vector<std::string> unit_keys, bool is_turkic);
  KeySpeller(const KeySpeller &) = delete;
  KeySpeller &operator=(const KeySpeller &) = delete;

  const std::vector<std::string> &UnitKeys() const { return unit_keys_; }

  struct Spelling {
    std::string key;      // With the boundaries around the phrase.
    Index num_units = 0;  // The fewest that spell it; 0 if none do, or it has no letters.
    std::string missing;  // The word at which they fail.
  };
  Spelling Spell(std::string_view phrase) const;

 private:
  std::string KeyOfPhrase(std::string_view phrase) const;

  std::vector<std::string> unit_keys_;
  std::unordered_set<std::string_view> units_;
  bool is_turkic_;
  Index longest_ = 0;
  bool has_bytes_ = false;
};

}  // namespace jebena
