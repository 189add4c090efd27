#include "search/graph/aligner.h"

#include "base/strings.h"
#include "search/graph/batch_graph_search.h"
#include "text/prose.h"

namespace jebena {

Aligner::Aligner(const Model &model, Head head, const std::string &lexicon_name,
                 const std::vector<std::string> &texts, const std::string &origin)
    : network_(model.network) {
  SearchOptions options;
  options.head = head == Head::kAuto && network_.ctc ? Head::kCtc : head;
  head_ = options.Resolved(network_).head;
  search_.unspoken_tokens = UnspokenTokens(model.tokenizer);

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
  std::vector<const DecodingGraph *> pointers;
  graphs.reserve(texts.size());
  pointers.reserve(texts.size());
  for (const std::string &text : texts)
    pointers.push_back(
        &graphs.emplace_back(DecodingGraph::ForSentence(SplitWords(text), lexicon_)));
  return SearchGraphs(network_, head_, encoded, pointers, search_);
}

}  // namespace jebena
