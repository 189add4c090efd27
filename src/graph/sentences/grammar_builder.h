#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "graph/grammar.h"

namespace jebena {

// Makes a grammar from text that a person wrote. Sentences that begin alike share their states, so
// the state after a word or a tag must get no other arcs into it. `place` is "FILE:LINE".
class GrammarBuilder {
 public:
  explicit GrammarBuilder(std::string origin);

  Id AddState() { return graph_.AddState(); }
  void SetFinal(Id state) { graph_.SetFinal(state, 0); }
  void AddEpsilon(Id from, Id to) { graph_.AddArc(from, {kEpsilon, kEpsilon, 0, to}); }
  // Each returns the state that follows. Mere punctuation is no word.
  Id AfterWords(Id from, std::string_view text, const std::string &place);
  Id AfterTag(Id from, std::string_view tag);
  Id AfterCost(Id from, float cost) { return cost == 0 ? from : After(from, 0, 0, cost); }

  // Throws if a tag could repeat with no word between.
  Grammar Finish(Id start);

 private:
  Id After(Id from, Id input, Id output, float cost);

  std::string origin_;
  GraphBuilder graph_;
  Vocabulary inputs_, outputs_;
  std::vector<std::string> places_;
  std::map<std::tuple<Id, Id, float>, Id> followers_;  // By state, output and cost.
};

}  // namespace jebena
