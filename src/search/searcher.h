#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/decoding_graph.h"
#include "model/model.h"
#include "search/bias/token_scorer.h"
#include "search/graph/rescoring.h"
#include "search/search_options.h"
#include "search/search_stream.h"

namespace jebena {

// The search that the options ask for, with its language models, graph and hotwords. Threads may
// share one.
class Searcher {
 public:
  // Reads the files that the options name. The model must outlive it.
  Searcher(const Model &model, const SearchOptions &options);

  // For each utterance of the encoder's output, up to `nbest` transcripts, best first. There are
  // none if no sentence of the graph fits.
  Rankings operator()(const Tensor &encoded) const;

  // Whether parts of an utterance cannot be searched apart: under a grammar, or for a list.
  bool NeedsWholeSentences() const { return !options_.graph.empty() || options_.nbest > 1; }

  // The same search, for frames that arrive in parts.
  std::unique_ptr<SearchStream> OpenStream() const;
  // For each utterance, the head's output as such a stream reads it.
  std::vector<Matrix> Project(const Tensor &encoded) const;

 private:
  friend class SearchStream;

  // `joiner` is null for a CTC head.
  std::unique_ptr<FrameSearch> StartSearch(Joiner *joiner) const;
  GraphSearchOptions GraphOptions() const;
  bool GraphWritesWords() const { return graph_ && !graph_->WritesPieces(); }
  bool GraphReadsCharacters() const { return graph_ && graph_->Characters() != nullptr; }
  Transcript WithWords(Transcript transcript) const;
  // A graph's words in a script without spaces get only the spaces that the model writes.
  Transcript AsWritten(Transcript transcript) const;
  // A search's results with their words, rescored and distinct. See Rescorer for `history`.
  std::vector<Transcript> Ranked(std::vector<Transcript> transcripts,
                                 const std::vector<std::string> &history) const;

  const Model &model_;
  SearchOptions options_;
  std::optional<TokenScorer> scorer_;
  std::optional<DecodingGraph> graph_;
  std::vector<Index> unspoken_tokens_;
  std::optional<Hotwords> graph_hotwords_;
  std::optional<Rescorer> rescorer_;
};

}  // namespace jebena
