#include "graph/sentences/grammar_builder.h"

#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "graph/openfst.h"
#include "graph/sentences/marks.h"
#include "text/match_key.h"

namespace jebena {

GrammarBuilder::GrammarBuilder(std::string origin) : origin_(std::move(origin)), places_{origin_} {
  inputs_.Add(kEpsilonSymbol);
  outputs_.Add(kEpsilonSymbol);
}

Id GrammarBuilder::After(Id from, Id input, Id output, float cost) {
  const auto [entry, is_new] = followers_.try_emplace({from, output, cost});
  if (is_new) {
    entry->second = AddState();
    graph_.AddArc(from, {input, output, cost, entry->second});
  }
  return entry->second;
}

Id GrammarBuilder::AfterWords(Id from, std::string_view text, const std::string &place) {
  for (const std::string &word : SplitWords(text)) {
    if (inputs_.Find(word) <= kEpsilon) {
      if (word.find_first_of("<>{}|") != std::string::npos)
        JEBENA_ERROR << place << ": " << Quoted(word) << " is no word, since it has one of <>{}|.";
      if (MatchKey(word, /*is_turkic=*/false).find_first_not_of(kKeyBoundary) == std::string::npos)
        continue;
      places_.push_back(place);
    }
    from = After(from, inputs_.Add(word), outputs_.Add(word), 0);
  }
  return from;
}

Id GrammarBuilder::AfterTag(Id from, std::string_view tag) {
  return After(from, kEpsilon, outputs_.Add(OutputOfTag(Trim(tag))), 0);
}

// A repeat of something optional makes a cycle of epsilons, whose states become one.
Grammar GrammarBuilder::Finish(Id start) {
  const Graph graph = graph_.Finish(start);
  const std::vector<Id> groups = EpsilonComponents(graph);
  GraphBuilder merged;
  for (Id state = 0; state < graph.NumStates(); ++state) merged.AddState();
  for (Id state = 0; state < graph.NumStates(); ++state) {
    if (graph.final_costs[state] < kInfiniteCost) merged.SetFinal(groups[state], 0);
    for (Graph::Arc arc : graph.Arcs(state)) {
      arc.next = groups[arc.next];
      if (arc.input != kEpsilon || arc.next != groups[state])
        merged.AddArc(groups[state], arc);
      else if (arc.output != kEpsilon)
        JEBENA_ERROR << origin_ << ": The tag " << Quoted(outputs_[arc.output])
                     << " can repeat for ever with no word spoken. Put it after a word that is "
                     << "not optional.";
    }
  }
  Grammar grammar{origin_, Trimmed(merged.Finish(groups[start])), inputs_.Words(),
                  outputs_.Words()};
  grammar.places = std::move(places_);
  return grammar;
}

}  // namespace jebena
