#include "search/searcher.h"

#include <set>
#include <utility>

#include "lm/arpa.h"
#include "search/beam/ctc_search.h"
#include "search/beam/transducer_search.h"
#include "search/bias/hotword_list.h"
#include "search/graph/batch_graph_search.h"
#include "search/graph/bigram_graph.h"
#include "search/search.h"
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
  const LmWeights weights = options_.ForGraphSearch().weights;
  if (options_.method == SearchMethod::kGraph) {
    graph_ = LoadGraph(model, options_);
    if (!graph_->WritesPieces()) unspoken_tokens_ = UnspokenTokens(model.tokenizer);
    graph_hotwords_ = LoadHotwords(options_, model.tokenizer, &*graph_);
    if (!options_.rescore_lm.empty())
      rescorer_.emplace(ReadArpa(options_.rescore_lm), *graph_, model.tokenizer, weights);
  } else if (!options_.lm.empty() || options_.HasHotwords() || weights.word_bonus != 0) {
    std::optional<LmFusion> lm;
    if (!options_.lm.empty()) lm.emplace(ReadArpa(options_.lm), model.tokenizer, weights.lm_weight);
    scorer_.emplace(model.tokenizer, std::move(lm), weights.word_bonus,
                    LoadHotwords(options_, model.tokenizer, nullptr));
  }
}

Rankings Searcher::operator()(const Tensor &encoded) const {
  Rankings results;
  if (graph_) {
    const std::vector graphs(encoded.GetLayout().NumUtterances(), &*graph_);
    results = SearchGraphs(model_.network, options_.head, encoded, graphs, GraphOptions());
  } else {
    results = SearchTokens(model_.network, encoded, options_, scorer_ ? &*scorer_ : nullptr);
  }
  for (std::vector<Transcript> &transcripts : results)
    transcripts = Ranked(std::move(transcripts), {});
  return results;
}

std::unique_ptr<SearchStream> Searcher::OpenStream() const {
  return std::make_unique<SearchStream>(*this);
}

std::vector<Matrix> Searcher::Project(const Tensor &encoded) const {
  const Network &network = model_.network;
  return (options_.head == Head::kTransducer ? network.transducer->encoder_proj(encoded)
                                             : (*network.ctc)(encoded, {}))
      .Unpack();
}

std::unique_ptr<FrameSearch> Searcher::StartSearch(Joiner *joiner) const {
  if (graph_) {
    if (joiner == nullptr)
      return StartGraphSearch(*graph_, GraphOptions(), std::make_unique<CtcAcoustics>());
    return StartGraphSearch(*graph_, GraphOptions(), std::make_unique<TransducerAcoustics>(joiner));
  }
  const bool is_greedy = options_.method == SearchMethod::kGreedy;
  const TokenScorer *scorer = scorer_ ? &*scorer_ : nullptr;
  if (joiner != nullptr)
    return StartTransducerSearch(joiner, is_greedy ? 1 : options_.beam_size, scorer,
                                 options_.second_blank);
  return is_greedy ? StartGreedyCtcSearch() : StartCtcPrefixSearch(options_.beam_size, scorer);
}

GraphSearchOptions Searcher::GraphOptions() const {
  GraphSearchOptions options = options_.ForGraphSearch();
  if (graph_hotwords_) options.hotwords = &*graph_hotwords_;
  options.unspoken_tokens = unspoken_tokens_;
  return options;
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
