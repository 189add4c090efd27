#include "search/searcher.h"

#include <set>
#include <utility>

#include "lm/arpa.h"
#include "search/bias/hotword_list.h"
#include "search/graph/bigram_graph.h"
#include "search/search_factory.h"
#include "search/second_blank.h"
#include "text/prose.h"

namespace jebena {
namespace {

DecodingGraph LoadGraph(const Model &model, const SearchOptions &options) {
  if (!options.graph.empty()) return DecodingGraph::Read(options.graph, model.tokenizer);
  if (options.lm.empty()) return BigramGraph(*model.network.bigram, &model.tokenizer);
  const Grammar grammar = Grammar::FromNgrams(ReadArpa(options.lm));
  return DecodingGraph::ForDecoding(grammar, model.tokenizer);
}

std::optional<Hotwords> LoadHotwords(const SearchOptions &options, const Tokenizer &tokenizer,
                                     const DecodingGraph *graph) {
  if (!options.HasHotwords()) return std::nullopt;
  HotwordList list(options.hotword_boost);
  if (!options.hotwords.empty()) {
    Input input(options.hotwords);
    list.Read(&input);
  }
  for (Index i = 0; i < Size(options.hotword_phrases); ++i)
    list.Add(options.hotword_phrases[i], "Phrase " + std::to_string(i + 1));
  return list.Compile(tokenizer, graph);
}

// Different pieces can spell the same words.
void KeepDistinct(Index count, std::vector<Transcript> *transcripts) {
  std::set<std::string> texts;
  for (Transcript &transcript : std::exchange(*transcripts, {})) {
    if (Size(texts) < count && texts.insert(transcript.Text()).second)
      transcripts->push_back(std::move(transcript));
  }
}

}  // namespace

Searcher::Searcher(const Model &model, const SearchOptions &options)
    : model_(model), options_(options.Resolved(model.network, model.tokenizer.IsForeign())) {
  options_.second_blank = SecondBlank(model);
  SearchSetup setup{model.network, options_};
  setup.graph_options = options_.ForGraphSearch();
  const LmWeights weights = setup.graph_options.weights;
  if (options_.method == SearchMethod::kGraph) {
    setup.graphs = {&graph_.emplace(LoadGraph(model, options_))};
    if (!graph_->WritesPieces())
      setup.graph_options.unspoken_tokens = UnspokenTokens(model.tokenizer);
    graph_hotwords_ = LoadHotwords(options_, model.tokenizer, &*graph_);
    if (graph_hotwords_) setup.graph_options.hotwords = &*graph_hotwords_;
    if (!options_.rescore_lm.empty())
      rescorer_.emplace(ReadArpa(options_.rescore_lm), *graph_, model.tokenizer, weights);
  } else if (!options_.lm.empty() || options_.HasHotwords() || weights.word_bonus != 0) {
    std::optional<LmFusion> lm;
    if (!options_.lm.empty()) lm.emplace(ReadArpa(options_.lm), model.tokenizer, weights.lm_weight);
    setup.scorer = &scorer_.emplace(model.tokenizer, std::move(lm), weights.word_bonus,
                                    LoadHotwords(options_, model.tokenizer, nullptr));
  }
  algorithm_ = MakeSearch(std::move(setup));
}

Rankings Searcher::operator()(const Tensor &encoded) const {
  Rankings results = algorithm_->SearchBatch(encoded);
  for (std::vector<Transcript> &transcripts : results)
    transcripts = Ranked(std::move(transcripts), {});
  return results;
}

std::unique_ptr<SearchStream> Searcher::OpenStream() const {
  return std::make_unique<SearchStream>(*this);
}

std::vector<Matrix> Searcher::Project(const Tensor &encoded) const {
  return algorithm_->Project(encoded).Unpack();
}

Transcript Searcher::WithWords(Transcript transcript) const {
  if (!GraphWritesWords())
    transcript.words = Transcript::FromTokens(transcript.hypothesis, model_.tokenizer).words;
  return transcript;
}

Transcript Searcher::AsWritten(Transcript transcript) const {
  if (GraphReadsCharacters()) transcript.JoinUnspacedWords(model_.tokenizer);
  return transcript;
}

std::vector<Transcript> Searcher::Ranked(std::vector<Transcript> transcripts,
                                         const std::vector<std::string> &history) const {
  for (Transcript &transcript : transcripts) transcript = WithWords(std::move(transcript));
  if (rescorer_) rescorer_->Rescore(&transcripts, history);
  for (Transcript &transcript : transcripts) transcript = AsWritten(std::move(transcript));
  KeepDistinct(options_.nbest, &transcripts);
  return transcripts;
}

}  // namespace jebena
