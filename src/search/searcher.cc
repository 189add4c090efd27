#include "search/searcher.h"

#include <set>
#include <utility>

#include "lm/arpa.h"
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

SearchOptions ResolvedFor(const Model &model, const SearchOptions &given) {
  SearchOptions options = given.Resolved(model.network, model.tokenizer.IsForeign());
  options.second_blank = SecondBlank(model);
  return options;
}

SearchOptions WithHotwords(SearchOptions options, const std::vector<std::string> &more) {
  options.hotword_phrases.insert(options.hotword_phrases.end(), more.begin(), more.end());
  return options;
}

// A grammar's hypotheses are few, or share their tokens, so a wide search costs little. A sentence
// may have a pause anywhere, and so a dictionary's silence too.
void AdaptToSentences(const SearchOptions &given, const DecodingGraph &graph,
                      GraphSearchOptions *options) {
  if (given.max_active < 0) options->max_active = GraphSearchOptions().max_active;
  std::set<Index> silences;
  for (const Graph::Arc &arc : graph.Fst().arcs)
    if (arc.output == graph.SilenceLabel()) silences.insert(TokenOfLabel(arc.input));
  options->unspoken_tokens.insert(options->unspoken_tokens.end(), silences.begin(), silences.end());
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
    : model_(model),
      given_(options),
      options_(ResolvedFor(model, options)),
      graph_(options_.method == SearchMethod::kGraph
                 ? std::make_shared<const DecodingGraph>(LoadGraph(model, options_))
                 : nullptr),
      hotword_list_(options_.hotword_boost, model.tokenizer, graph_.get()) {
  if (!options_.hotwords.empty()) {
    Input input(options_.hotwords);
    hotword_list_.Read(&input);
  }
  const LmWeights weights = options_.ForGraphSearch().weights;
  if (!options_.rescore_lm.empty() && HasSentences())
    JEBENA_ERROR << "--rescore-lm needs the graph of a language model, but " << options_.graph
                 << " is a grammar's. make-graph --lm takes an FST too.";
  if (!options_.rescore_lm.empty())
    rescorer_ = std::make_shared<const Rescorer>(ReadArpa(options_.rescore_lm), *graph_,
                                                 model.tokenizer, weights);
  if (!graph_ && !options_.lm.empty())
    scorer_.emplace(model.tokenizer,
                    LmFusion(ReadArpa(options_.lm), model.tokenizer, weights.lm_weight),
                    weights.word_bonus);
  Assemble(options_.hotword_phrases);
}

// Hotwords may turn greedy search into beam search, but never change whether there is a graph.
Searcher::Searcher(const Searcher &base, const std::vector<std::string> &hotwords)
    : model_(base.model_),
      given_(WithHotwords(base.given_, hotwords)),
      options_(ResolvedFor(model_, given_)),
      graph_(base.graph_),
      rescorer_(base.rescorer_),
      hotword_list_(base.hotword_list_),
      scorer_(base.scorer_) {
  Assemble(hotwords);
}

void Searcher::Assemble(const std::vector<std::string> &hotwords) {
  for (Index i = 0; i < Size(hotwords); ++i)
    hotword_list_.Add(hotwords[i], "Phrase " + std::to_string(i + 1));
  SearchSetup setup{model_.network, options_};
  setup.graph_options = options_.ForGraphSearch();
  if (graph_) {
    setup.graphs = {graph_.get()};
    if (!graph_->WritesPieces())
      setup.graph_options.unspoken_tokens = UnspokenTokens(model_.tokenizer);
    if (HasSentences()) AdaptToSentences(given_, *graph_, &setup.graph_options);
    if (options_.HasHotwords())
      setup.graph_options.hotwords = &graph_hotwords_.emplace(hotword_list_.Compile());
  } else if (scorer_ || options_.HasHotwords() || options_.word_bonus != 0) {
    if (!scorer_) scorer_.emplace(model_.tokenizer, std::nullopt, options_.word_bonus);
    if (options_.HasHotwords()) scorer_->SetHotwords(hotword_list_.Compile());
    setup.scorer = &*scorer_;
  }
  graph_options_ = setup.graph_options;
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
