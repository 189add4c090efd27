#pragma once

#include <string>
#include <vector>

#include "base/input.h"
#include "graph/decoding_graph.h"
#include "search/bias/hotwords.h"

namespace jebena {

// Phrases as a user gives them: each is "PHRASE", "PHRASE :BOOST" or "PHRASE<TAB>BOOST". Blank
// lines and those that begin with # are skipped. A bad boost is an error.
class HotwordList {
 public:
  static constexpr float kLargestBoost = 100;

  explicit HotwordList(float default_boost) : default_boost_(default_boost) {}

  void Read(Input *input);
  // `where` names the line in messages.
  void Add(std::string_view line, const std::string &where);

  // In the units of the graph's outputs, or in the tokeniser's pieces if `graph` is null. Warns of
  // each phrase that they cannot spell, and throws if that is all of them.
  Hotwords Compile(const Tokenizer &tokenizer, const DecodingGraph *graph = nullptr) const;

 private:
  struct Entry {
    std::string text, where;
    float boost;
    bool has_own_boost;
  };

  float default_boost_;
  std::vector<Entry> entries_;
};

}  // namespace jebena
