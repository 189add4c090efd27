#pragma once

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "base/input.h"
#include "graph/decoding_graph.h"
#include "search/bias/hotwords.h"

namespace jebena {

class KeySpeller;

// Phrases as a user gives them: each is "PHRASE", "PHRASE :BOOST" or "PHRASE<TAB>BOOST". Blank
// lines and those that begin with # are skipped. A bad boost is an error. A copy is cheap
// even for a large graph, and may take more phrases.
class HotwordList {
 public:
  static constexpr float kLargestBoost = 100;

  // Phrases are spelled in the graph's outputs, or in the tokeniser's pieces if `graph` is null.
  // Both must outlive it.
  HotwordList(float default_boost, const Tokenizer &tokenizer, const DecodingGraph *graph);

  void Read(Input *input);
  // `where` names the line in messages.
  void Add(std::string_view line, const std::string &where);

  // Warns of each phrase that cannot be spelled, and throws if that is all of them. It forgets such
  // phrases, so that a copy does not tell of them again.
  Hotwords Compile();

 private:
  struct Entry {
    std::string text, where;
    float boost;
    bool has_own_boost;
  };

  // Made when it is first needed.
  using LazySpeller = std::shared_future<std::shared_ptr<const KeySpeller>>;

  float default_boost_;
  const Tokenizer *tokenizer_;
  const DecodingGraph *graph_;
  LazySpeller pieces_, units_;
  std::vector<Entry> entries_;
};

}  // namespace jebena
