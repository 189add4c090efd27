#include "search/search_options.h"

#include "base/option_range.h"
#include "base/option_set.h"
#include "search/bias/hotword_list.h"

namespace jebena {
namespace {

constexpr Index kPathsToRescore = 100;
constexpr float kRecurrentWordBonus = 1.3f;

void CheckRanges(const SearchOptions &options) {
  if (options.beam_size < 1 || options.beam_size > 1000)
    JEBENA_ERROR << "--beam-size must be from 1 to 1000, but is " << options.beam_size << ".";
  if (options.lm_weight != -1) CheckOptionRange("lm-weight", options.lm_weight, 0, 100);
  CheckOptionRange("word-bonus", options.word_bonus, -100, 100);
  if (options.internal_lm_scale != -1)
    CheckOptionRange("internal-lm-scale", options.internal_lm_scale, 0, 10);
  if (options.graph_beam != -1) CheckOptionRange("graph-beam", options.graph_beam, 0.1, 1e6);
  if (options.max_active != -1) CheckOptionRange("max-active", options.max_active, 1, 1e8);
  CheckOptionRange("nbest", options.nbest, 1, 10000);
  if (options.hotword_boost != -1)
    CheckOptionRange("hotword-boost", options.hotword_boost, 0, HotwordList::kLargestBoost);
}

SearchMethod ChooseMethod(const SearchOptions &options, bool has_bigram) {
  const bool needs_paths = options.nbest > 1 || !options.rescore_lm.empty();
  const bool has_bonuses = options.HasHotwords() || options.word_bonus != 0;
  if (!options.graph.empty() && !options.lm.empty())
    JEBENA_ERROR << "Give --graph or --lm, not both. --rescore-lm applies a second model.";
  if (options.method == SearchMethod::kGreedy) {
    if (!options.graph.empty() || !options.lm.empty() || needs_paths)
      JEBENA_ERROR << "--method=greedy takes no --graph, --lm, --rescore-lm or --nbest. Leave "
                   << "--method out.";
    if (has_bonuses)
      JEBENA_ERROR << "--method=greedy takes no --hotwords or --word-bonus. Leave --method out.";
    return SearchMethod::kGreedy;
  }
  const bool needs_graph = needs_paths || options.method == SearchMethod::kGraph;
  if (!options.lm.empty()) return needs_graph ? SearchMethod::kGraph : SearchMethod::kBeam;
  if (!options.graph.empty() || has_bigram) return SearchMethod::kGraph;
  if (options.method == SearchMethod::kGraph || !options.rescore_lm.empty())
    JEBENA_ERROR
        << "--method=graph and --rescore-lm need --graph or --lm, except with an MMI head.";
  return options.method == SearchMethod::kBeam || has_bonuses || needs_paths
             ? SearchMethod::kBeam
             : SearchMethod::kGreedy;
}

// After one wrong token a transducer may give blanks at no cost, so a wide search would skip speech
// to save LM costs. Subtracting its own model cures that. A heavy weight then needs a wide beam,
// since a rare word is paid for before its sounds earn that back: 14 at 0.9, by LibriSpeech's dev.
float TransducerBeam(const SearchOptions &options) {
  constexpr float kNarrow = 8;
  if (options.internal_lm_scale == 0) return kNarrow;
  return std::clamp(kNarrow + 7.5f * (options.lm_weight - 0.1f), kNarrow,
                    GraphSearchOptions().beam);
}

}  // namespace

void SearchOptions::Register(OptionSet *options) {
  options->RegisterChoice(
      "method", &method,
      {{"auto", SearchMethod::kAuto},
       {"greedy", SearchMethod::kGreedy},
       {"beam", SearchMethod::kBeam},
       {"graph", SearchMethod::kGraph}},
      "How to search; auto is beam with --lm, graph with --graph or an MMI "
      "head, beam with --hotwords, --word-bonus or an n-best list, and otherwise greedy");
  options->Register("beam-size", &beam_size, "Hypotheses that --method=beam keeps");
  RegisterHead(options, &head, "The output to search; auto is the transducer if the model has one");
  options->Register("lm", &lm, "An ARPA language model over words or pieces");
  options->Register("graph", &graph, "A folder from make-graph, whose sentences alone are allowed");
  options->Register("rescore-lm", &rescore_lm,
                    "An ARPA language model that ranks the best paths of graph search again");
  options->Register("lm-weight", &lm_weight,
                    "Scales the language model's log-probabilities; -1 is 1 for an MMI head, 0.3 "
                    "for CTC, and 0.1 for a transducer and for Parakeet");
  options->Register("word-bonus", &word_bonus,
                    "Added to the score for each word; raise it against deletions");
  options->Register("internal-lm-scale", &internal_lm_scale,
                    "In graph search, a transducer's own language model is subtracted with this "
                    "times --lm-weight; -1 is 0.8, or 0 for a transducer with an LSTM");
  options->Register("graph-beam", &graph_beam,
                    "Graph search drops hypotheses that score this far below the best; -1 is 16, "
                    "or for a transducer 8 to 16, by --lm-weight");
  options->Register("max-active", &max_active,
                    "The most hypotheses that graph search keeps; -1 is 2000, or 64 for a "
                    "transducer with an LSTM");
  options->Register(
      "hotwords", &hotwords,
      "A text file of phrases to favour, one on each line, as PHRASE or PHRASE :BOOST");
  options->Register("hotword-boost", &hotword_boost,
                    "Added to the score for each token of a whole hotword with no boost of its "
                    "own; -1 is 1, or 3 for Parakeet");
}

void RegisterHead(OptionSet *options, Head *head, const std::string &help) {
  options->RegisterChoice(
      "head", head, {{"auto", Head::kAuto}, {"transducer", Head::kTransducer}, {"ctc", Head::kCtc}},
      help);
}

SearchOptions SearchOptions::Resolved(const Network &network, bool is_foreign) const {
  CheckRanges(*this);
  if ((head == Head::kTransducer && !network.transducer) || (head == Head::kCtc && !network.ctc))
    JEBENA_ERROR << "The model has no " << (head == Head::kCtc ? "CTC" : "transducer")
                 << " head. Leave --head out.";
  SearchOptions result = *this;
  if (head == Head::kAuto) result.head = network.transducer ? Head::kTransducer : Head::kCtc;
  const bool is_mmi = result.head == Head::kCtc && network.bigram;
  result.method = ChooseMethod(*this, is_mmi);
  if (result.method == SearchMethod::kBeam) result.beam_size = std::max(beam_size, nbest);
  // Heads other than MMI have learnt a language model of their own.
  const bool is_transducer = result.head == Head::kTransducer;
  if (lm_weight < 0) result.lm_weight = is_mmi ? 1 : is_transducer || is_foreign ? 0.1 : 0.3;
  // Parakeet's distributions are far more peaked than a small model's, so it needs more boost.
  if (hotword_boost < 0) result.hotword_boost = is_foreign ? 3 : 1;
  // Each hypothesis of an LSTM costs millions of operations. And once it has skipped a word, blanks
  // are nearly free, so words must earn back what a language model charges for them.
  const bool is_recurrent = is_transducer && network.transducer->IsRecurrent();
  if (internal_lm_scale < 0) result.internal_lm_scale = is_recurrent ? 0 : 0.8f;
  if (graph_beam < 0)
    result.graph_beam = is_transducer ? TransducerBeam(result) : GraphSearchOptions().beam;
  if (max_active < 0) result.max_active = is_recurrent ? 64 : GraphSearchOptions().max_active;
  if (is_recurrent && (!lm.empty() || !graph.empty())) result.word_bonus += kRecurrentWordBonus;
  return result;
}

GraphSearchOptions SearchOptions::ForGraphSearch() const {
  GraphSearchOptions options;
  options.beam = graph_beam;
  options.max_active = max_active;
  options.weights = {lm_weight, word_bonus};
  options.internal_lm_weight = internal_lm_scale * lm_weight;
  options.num_paths = rescore_lm.empty() ? nbest : std::max(nbest, kPathsToRescore);
  return options;
}

}  // namespace jebena
