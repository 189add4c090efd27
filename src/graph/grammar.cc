#include "graph/grammar.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "graph/ngram_graph.h"

namespace jebena {
namespace {

bool StandsForNothing(std::string_view symbol) {
  return symbol == kSentenceStart || symbol == kSentenceEnd ||
         (StartsWith(symbol, "#") && ParseNumber<int>(symbol.substr(1)));
}

// Numbers the labels on one side of the arcs without gaps, and returns their words.
std::vector<std::string> Renumber(Id Graph::Arc::*side, const Symbols &symbols,
                                  const std::string &origin, Graph *graph) {
  Vocabulary words;
  words.Add(kEpsilonSymbol);
  std::unordered_map<Id, Id> new_labels{{kEpsilon, kEpsilon}};
  for (Graph::Arc &arc : graph->arcs) {
    const auto [entry, is_new] = new_labels.try_emplace(arc.*side, kEpsilon);
    if (is_new) {
      const auto symbol = symbols.by_label.find(arc.*side);
      if (symbol == symbols.by_label.end())
        JEBENA_ERROR << origin << " has the label " << arc.*side << ", which is not in the symbol "
                     << "table " << Quoted(symbols.name) << ".";
      if (!StandsForNothing(symbol->second)) entry->second = words.Add(symbol->second);
    }
    arc.*side = entry->second;
  }
  return words.Words();
}

// An n-gram model's FST has symbols such as #0 or <s>, and a state of unigrams, which nearly every
// word leaves and an epsilon enters.
bool HasUnigramState(const Graph &graph, Index num_words) {
  std::vector<bool> is_backed_off_to(graph.NumStates());
  for (const Graph::Arc &arc : graph.arcs)
    if (arc.input == kEpsilon && arc.output == kEpsilon) is_backed_off_to[arc.next] = true;
  for (Id state = 0; state < graph.NumStates(); ++state) {
    const Graph::ArcRange arcs = graph.Arcs(state);
    const auto is_unigram = [](const Graph::Arc &arc) {
      return arc.input != kEpsilon && arc.cost > 0;
    };
    if (is_backed_off_to[state] &&
        10 * std::count_if(arcs.first, arcs.last, is_unigram) >= 9 * num_words)
      return true;
  }
  return false;
}

bool ReadsMarkers(const Graph &graph, const Symbols &symbols) {
  std::unordered_set<Id> markers;
  for (const auto &[label, symbol] : symbols.by_label)
    if (StandsForNothing(symbol)) markers.insert(label);
  return std::any_of(graph.arcs.begin(), graph.arcs.end(),
                     [&](const Graph::Arc &arc) { return markers.count(arc.input) > 0; });
}

}  // namespace

Grammar Grammar::FromNgrams(const NgramModel &model) {
  Vocabulary words;
  words.Add(kEpsilonSymbol);
  NgramLabels labels;
  for (const std::string &word : model.Words().Words()) {
    const bool is_word = word != kSentenceStart && word != kSentenceEnd && word != kEpsilonSymbol;
    labels.words.push_back(is_word ? words.Add(word) : kNoId);
  }
  return {model.Origin(), NgramGraph(model, labels), words.Words(), words.Words()};
}

Grammar Grammar::FromFst(FstFile file, const Symbols *symbols, const std::string &origin) {
  const Symbols *inputs = file.input_symbols ? &*file.input_symbols : symbols;
  const Symbols *outputs = file.output_symbols ? &*file.output_symbols : symbols;
  if (inputs == nullptr)
    JEBENA_ERROR << origin << " holds no symbol table. Give one with --words, or compile it with "
                 << "fstcompile --keep_isymbols --keep_osymbols.";
  Grammar grammar{origin, std::move(file.graph), {}, {}};
  const bool reads_markers = ReadsMarkers(grammar.graph, *inputs);
  grammar.inputs = Renumber(&Graph::Arc::input, *inputs, origin, &grammar.graph);
  grammar.outputs = Renumber(&Graph::Arc::output, outputs != nullptr ? *outputs : *inputs, origin,
                             &grammar.graph);
  grammar.graph.SortArcs();
  if (!EpsilonDepths(grammar.graph))
    JEBENA_ERROR << origin << " has a cycle of arcs that read nothing. Remove it, as with "
                 << "fstrmepsilon.";
  constexpr Index kMostWordsOfCommands = 1000;  // Back-off arcs may also be plain epsilons.
  const Index num_words = Size(grammar.inputs) - 1;
  grammar.backs_off = (reads_markers || num_words > kMostWordsOfCommands) &&
                      HasUnigramState(grammar.graph, num_words);
  return grammar;
}

Grammar Grammar::FromSentence(const std::vector<std::string> &words) {
  std::vector<Id> labels(words.size());
  std::iota(labels.begin(), labels.end(), kEpsilon + 1);
  std::vector<std::string> symbols{std::string(kEpsilonSymbol)};
  symbols.insert(symbols.end(), words.begin(), words.end());
  return {"the transcript", LinearGraph(labels), symbols, symbols};
}

}  // namespace jebena
