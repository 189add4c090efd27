#pragma once

#include <string>
#include <vector>

#include "model/network.h"
#include "search/graph/graph_search_options.h"

namespace jebena {

enum class SearchMethod { kAuto, kGreedy, kBeam, kGraph };
enum class Head { kAuto, kTransducer, kCtc };

// Registers --head.
void RegisterHead(OptionSet *options, Head *head, const std::string &help);

struct SearchOptions {
  SearchMethod method = SearchMethod::kAuto;
  Index beam_size = 4;
  Head head = Head::kAuto;

  std::string lm{}, graph{}, rescore_lm{};  // Files; Searcher reads them.
  float lm_weight = -1, graph_beam = -1;    // -1 for the head's default.
  float internal_lm_scale = -1;             // Likewise.
  float word_bonus = 0;
  Index max_active = -1;  // For the head's default.
  Index nbest = 1;        // Only asr-decode registers it.

  std::string hotwords{};                      // A file, with a phrase on each line.
  std::vector<std::string> hotword_phrases{};  // More such lines.
  float hotword_boost = -1;                    // For the model's default.

  Index second_blank = 0;  // No option: Searcher takes it from the model. See SecondBlank.

  bool HasHotwords() const { return !hotwords.empty() || !hotword_phrases.empty(); }
  void Register(OptionSet *options);
  // Fills in the automatic method, head and defaults. `is_foreign` is Tokenizer::IsForeign().
  // Throws if a value is out of range, options conflict, or the network lacks the head.
  SearchOptions Resolved(const Network &network, bool is_foreign = false) const;
  // The options must be resolved.
  GraphSearchOptions ForGraphSearch() const;
};

}  // namespace jebena
