#include "search/graph/aligner.h"

#include <limits>

#include "base/strings.h"
#include "graph/decoding_graph.h"
#include "search/search_factory.h"
#include "text/prose.h"

namespace jebena {

Aligner::Aligner(const Model &model, Head head, const std::string &lexicon_name,
                 const std::vector<std::string> &texts, const std::string &origin)
    : setup_{model.network, {}} {
  setup_.options.head = head == Head::kAuto && model.network.ctc ? Head::kCtc : head;
  setup_.options = setup_.options.Resolved(model.network);
  setup_.options.method = SearchMethod::kGraph;
  setup_.graph_options.beam = kInfiniteCost;
  setup_.graph_options.max_active = std::numeric_limits<Index>::max();
  setup_.graph_options.unspoken_tokens = UnspokenTokens(model.tokenizer);

  Vocabulary words;
  for (const std::string &text : texts)
    for (const std::string &word : SplitWords(text)) words.Add(word);
  lexicon_ = lexicon_name.empty() ? Lexicon::FromTokenizer(words.Words(), model.tokenizer)
                                  : Lexicon::Read(lexicon_name, model.tokenizer);
  lexicon_.CheckCovers(words.Words(), origin);
  for (const std::string &word : words.Words()) lexicon_.FindOrUnknown(word);
}

Rankings Aligner::operator()(const Tensor &encoded, const std::vector<std::string> &texts) const {
  std::vector<DecodingGraph> graphs;
  SearchSetup setup = setup_;
  graphs.reserve(texts.size());
  for (const std::string &text : texts)
    setup.graphs.push_back(
        &graphs.emplace_back(DecodingGraph::ForSentence(SplitWords(text), lexicon_)));
  return MakeSearch(std::move(setup))->SearchBatch(encoded);
}

}  // namespace jebena
