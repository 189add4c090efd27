#include "graph/sentences/numerals.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "text/prose.h"

namespace jebena {
namespace {

class NumberPaths {
 public:
  NumberPaths(const Grammar &grammar, const NumberNames &names) : graph_(grammar.graph) {
    for (Index number = 0; number <= 10000; number += number < 1000 ? 1 : 100)
      for (const std::string &name : names.Of(number)) numbers_.emplace(name + " ", number);
    for (std::string word : grammar.inputs) {
      inputs_.Add(word);
      in_words_.push_back(NumeralInWords(word, names));
      std::replace(word.begin(), word.end(), '-', ' ');
      spoken_.push_back(AsSpoken(word) + " ");
    }
  }

  void AddTo(Grammar *grammar) {
    for (const float cost : graph_.final_costs) builder_.AddState(cost);
    for (Id state = 0; state < graph_.NumStates(); ++state) {
      for (const Graph::Arc &arc : graph_.Arcs(state)) {
        builder_.AddArc(state, arc);
        for (const std::vector<std::string> &words : in_words_[arc.input])
          AddWords(state, arc, words);
        if (arc.input != kEpsilon) Follow(state, arc, "", 0);
      }
    }
    grammar->graph = builder_.Finish(graph_.start);
    grammar->inputs = inputs_.Words();
  }

 private:
  // A grammar that lets number words come in any order has very many such paths.
  static constexpr Index kMaxSteps = 2'000'000, kLongestPath = 50;

  void AddWords(Id from, Graph::Arc arc, const std::vector<std::string> &words) {
    for (Index i = 0; i + 1 < Size(words); ++i) {
      const Id next = builder_.AddState();
      builder_.AddArc(std::exchange(from, next), {inputs_.Add(words[i]), kEpsilon, 0, next});
    }
    arc.input = inputs_.Add(words.back());
    builder_.AddArc(from, arc);
  }

  // Extends path_, which leaves `origin` and reads `spoken`, while that begins a number's name.
  void Follow(Id origin, const Graph::Arc &arc, std::string spoken, float cost) {
    if (!path_.empty() && (++num_steps_ > kMaxSteps || Size(path_) > kLongestPath)) return;
    if (arc.input != kEpsilon) spoken += spoken_[arc.input];
    const auto number = numbers_.lower_bound(spoken);
    if (number == numbers_.end() || !StartsWith(number->first, spoken)) return;
    path_.push_back(&arc);
    cost += arc.cost;
    if (arc.input != kEpsilon && number->first == spoken) AddNumeral(origin, number->second, cost);
    const auto longer = numbers_.upper_bound(spoken);
    if (longer != numbers_.end() && StartsWith(longer->first, spoken))
      for (const Graph::Arc &next : graph_.Arcs(arc.next)) Follow(origin, next, spoken, cost);
    path_.pop_back();
  }

  // The numeral's arc writes the path's first output, and epsilons write the others.
  void AddNumeral(Id from, Index number, float cost) {
    Graph::Arc arc{inputs_.Add(NumberToText(number)), kEpsilon, cost, kNoId};
    for (const Graph::Arc *step : path_) {
      if (step->output == kEpsilon) continue;
      if (arc.output != kEpsilon) {
        arc.next = builder_.AddState();
        builder_.AddArc(std::exchange(from, arc.next), arc);
        arc = {kEpsilon, kEpsilon, 0, kNoId};
      }
      arc.output = step->output;
    }
    arc.next = path_.back()->next;
    builder_.AddArc(from, arc);
  }

  const Graph &graph_;
  std::map<std::string, Index> numbers_;  // By name. A space follows each word.
  Vocabulary inputs_;
  // These two are by the grammar's own inputs.
  std::vector<std::string> spoken_;
  std::vector<std::vector<std::vector<std::string>>> in_words_;
  GraphBuilder builder_;
  std::vector<const Graph::Arc *> path_;
  Index num_steps_ = 0;
};

}  // namespace

bool IsAllDigits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

std::vector<std::vector<std::string>> NumeralInWords(const std::string &word,
                                                     const NumberNames &names) {
  constexpr Index kLongestNumber = 9, kLongestCode = 20;  // In digits.
  const std::string numeral = AsSpoken(word);
  if (!IsAllDigits(numeral) || Size(numeral) > kLongestCode) return {};
  std::vector<std::vector<std::string>> readings;
  if (Size(numeral) == 1 || (Size(numeral) <= kLongestNumber && numeral[0] != '0')) {
    for (const std::string &name : names.Of(ParseNumber<Index>(numeral).value_or(0)))
      if (!name.empty()) readings.push_back(SplitWords(name));
  }
  std::vector<std::string> digits;
  for (const char digit : numeral)
    if (const auto own = names.Of(digit - '0'); !own.empty()) digits.push_back(*own.begin());
  if (Size(digits) > 1) readings.push_back(std::move(digits));
  return readings;
}

Grammar WithBothKindsOfNumber(Grammar grammar, const NumberNames &names) {
  NumberPaths(grammar, names).AddTo(&grammar);
  return grammar;
}

}  // namespace jebena
