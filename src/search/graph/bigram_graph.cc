#include "search/graph/bigram_graph.h"

#include <cmath>

namespace jebena {

// State h follows token h, and state 0 is the start. The bigram is interpolated, so a seen pair's
// own arc is never costlier than the way through the back-off state, and a best path is exact.
DecodingGraph BigramGraph(const TokenBigram &bigram, const Tokenizer *tokenizer) {
  const auto num_tokens = static_cast<Id>(bigram.VocabSize());
  const auto cost = [](double probability) { return static_cast<float>(-std::log(probability)); };
  const auto arc_of = [&](Index token, double probability) {
    const Id label = LabelOfToken(token);
    return Graph::Arc{label, tokenizer != nullptr ? label : kEpsilon, cost(probability),
                      static_cast<Id>(token)};
  };
  GraphBuilder builder;
  for (Id h = 0; h < num_tokens; ++h) builder.AddState(cost(bigram.Probability(h, 0)));
  const Id backoff_state = builder.AddState();
  for (Id h = 0; h < num_tokens; ++h) {
    builder.AddArc(h, {kEpsilon, kEpsilon, cost(bigram.backoff[h]), backoff_state});
    for (Index i = bigram.row_offsets[h]; i < bigram.row_offsets[h + 1]; ++i)
      if (const Index w = bigram.columns[i]; w != 0)
        builder.AddArc(h, arc_of(w, bigram.Probability(h, w)));
    if (h != 0) builder.AddArc(backoff_state, arc_of(h, bigram.unigram[h]));
  }
  std::vector<std::string> outputs{std::string(kEpsilonSymbol)};
  for (Id token = 0; tokenizer != nullptr && token < num_tokens; ++token)
    outputs.push_back(tokenizer->Piece(token));
  return {builder.Finish(0), std::move(outputs), "The model's bigram"};
}

}  // namespace jebena
