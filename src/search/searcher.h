#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/decoding_graph.h"
#include "model/model.h"
#include "search/bias/hotword_list.h"
#include "search/bias/token_scorer.h"
#include "search/graph/rescoring.h"
#include "search/search_algorithm.h"
#include "search/search_stream.h"

namespace jebena {

// The search that the options ask for, with its language models, graph and hotwords. Threads may
// share one.
class Searcher {
 public:
  // Reads the files that the options name. The model must outlive it.
  Searcher(const Model &model, const SearchOptions &options);
  // The same with more hotwords, each as a line of their file. It reads nothing, and shares the
  // base's language models and graph.
  Searcher(const Searcher &base, const std::vector<std::string> &hotwords);
  Searcher(const Searcher &) = delete;
  Searcher &operator=(const Searcher &) = delete;

  // For each utterance of the encoder's output, up to `nbest` transcripts, best first. There are
  // none if no sentence of the graph fits.
  Rankings operator()(const Tensor &encoded) const;

  // Whether an utterance must be searched whole: under a graph, or for an n-best list.
  bool NeedsWholeSentences() const { return !options_.graph.empty() || options_.nbest > 1; }

  // Whether the graph is of a grammar's sentences. SentenceSearch is made for that, while the
  // searches here force all speech into sentences.
  bool HasSentences() const { return graph_ && graph_->HasSentences(); }

  // The same search, for frames that arrive in parts.
  std::unique_ptr<SearchStream> OpenStream() const;
  // For each utterance, the head's output as such a stream reads it.
  std::vector<Matrix> Project(const Tensor &encoded) const;

 private:
  friend class SearchStream;
  friend class SentenceSearch;

  // Compiles the hotwords, with these added, and makes the algorithm.
  void Assemble(const std::vector<std::string> &hotwords);
  bool GraphWritesWords() const { return graph_ && !graph_->WritesPieces(); }
  bool GraphReadsCharacters() const { return graph_ && graph_->Characters() != nullptr; }
  Transcript WithWords(Transcript transcript) const;
  // A graph's words in a script without spaces get only the spaces that the model writes.
  Transcript AsWritten(Transcript transcript) const;
  // A search's results with their words, rescored and distinct. See Rescorer for `history`.
  std::vector<Transcript> Ranked(std::vector<Transcript> transcripts,
                                 const std::vector<std::string> &history) const;

  const Model &model_;
  SearchOptions given_, options_;  // Before and after they are resolved.
  std::shared_ptr<const DecodingGraph> graph_;
  std::shared_ptr<const Rescorer> rescorer_;
  HotwordList hotword_list_;
  std::optional<TokenScorer> scorer_;
  std::optional<Hotwords> graph_hotwords_;
  GraphSearchOptions graph_options_;
  std::unique_ptr<SearchAlgorithm> algorithm_;  // It points to the members above.
};

}  // namespace jebena
