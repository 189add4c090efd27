#include "search/graph/graph_search.h"

#include <gmock/gmock.h>

#include <set>

#include "search/graph/backtrace.h"
#include "search/graph/bigram_graph.h"
#include "support/graphs.h"

namespace jebena {
namespace {

constexpr Id kVocabSize = 3;

Matrix RandomLogits(int seed, Index num_frames) {
  Matrix logits(num_frames, kVocabSize);
  for (Index i = 0; i < logits.NumElements(); ++i)
    logits.Data()[i] = 2 * RandomKey(7).With(seed).Normal(i);
  return logits;
}

// Like a transducer whose decoder sees the last token.
class RandomTransducer : public AcousticScores {
 public:
  RandomTransducer(int seed, Index num_frames)
      : table_(RandomLogits(seed, num_frames * kVocabSize)) {}

  void SetFrames(Matrix table) override { table_ = std::move(table); }
  Index NumFrames() const override { return table_.NumRows() / kVocabSize; }
  Id ContextAfter(Id context, Id token) override { return token == 0 ? context : token; }
  Id Repeatable(Id) const override { return 0; }
  void Score(Index frame, const std::vector<Id> &contexts,
             std::vector<const float *> *log_probs) override {
    log_probs->clear();
    for (const Id context : contexts)
      log_probs->push_back(table_.Row(frame * kVocabSize + context));
  }

 private:
  Matrix table_;
};

// For each sequence of labels, the cost of its best alignment, by trying them all.
std::map<std::vector<Id>, double> AlignmentCosts(AcousticScores *acoustics, bool is_ctc) {
  std::map<std::vector<Id>, double> costs;
  std::vector<const float *> log_probs;
  for (Id alignment = 0; alignment < std::pow(kVocabSize, acoustics->NumFrames()); ++alignment) {
    std::vector<Id> labels;
    double cost = 0;
    for (Id t = 0, rest = alignment, context = 0; t < acoustics->NumFrames();
         ++t, rest /= kVocabSize) {
      const Id token = rest % kVocabSize;
      acoustics->Score(t, {context}, &log_probs);
      cost -= log_probs[0][token];
      if (token != 0 && !(is_ctc && token == context)) labels.push_back(LabelOfToken(token));
      if (is_ctc || token != 0) context = token;
    }
    double &best = costs.try_emplace(labels, cost).first->second;
    best = std::min(best, cost);
  }
  return costs;
}

Graph Weighted(Graph graph, const LmWeights &weights) {
  for (float &cost : graph.final_costs) cost *= weights.lm_weight;
  for (Graph::Arc &arc : graph.arcs)
    arc.cost = weights.lm_weight * arc.cost - (arc.output != kEpsilon ? weights.word_bonus : 0);
  return graph;
}

// Returns the number of paths that it compared.
Index ExpectExhaustiveResult(int seed, AcousticScores *acoustics, bool is_ctc) {
  const DecodingGraph graph(RandomGraph(RandomKey(seed), 2, 2), {"<eps>", "1", "2"}, "graph");
  const GraphSearchOptions options{1000, 1000, {0.7f, 0.4f}, 8};
  const auto alignments = AlignmentCosts(acoustics, is_ctc);
  std::map<std::vector<std::string>, double> by_words;
  for (const auto &[labels, cost] :
       LanguageOf(Weighted(graph.Fst(), options.weights), acoustics->NumFrames())) {
    if (alignments.count(labels.first) == 0) continue;
    std::vector<std::string> words;
    for (const Id label : labels.second) words.push_back(graph.Outputs()[label]);
    double &best = by_words.try_emplace(words, kInfiniteCost).first->second;
    best = std::min(best, cost + alignments.at(labels.first));
  }
  std::multiset<double> ranked;
  for (const auto &[words, cost] : by_words) ranked.insert(cost);

  const std::vector<Transcript> found = SearchGraph(graph, options, acoustics);
  EXPECT_EQ(Size(found), std::min(Size(ranked), options.num_paths)) << seed;
  auto expected = ranked.begin();
  for (const Transcript &transcript : found) {
    const double cost = transcript.acoustic_cost + 0.7 * transcript.lm_cost -
                        0.4 * static_cast<double>(transcript.words.size());
    EXPECT_NEAR(cost, *expected++, 1e-4) << seed;
    EXPECT_NEAR(cost, by_words.at(transcript.WordTexts()), 1e-4) << seed;
    by_words.erase(transcript.WordTexts());
  }
  for (const Transcript &best : SearchGraph(graph, {1000, 1000, options.weights}, acoustics))
    EXPECT_NEAR(best.acoustic_cost, found.at(0).acoustic_cost, 1e-4) << seed;
  return Size(found);
}

TEST(GraphSearch, AWideBeamListsWhatTryingEveryAlignmentOfEveryPathDoes) {
  Index num_paths = 0;
  for (int seed = 0; seed < 120; ++seed) {
    CtcScores ctc(RandomLogits(seed, seed % 6));
    RandomTransducer transducer(seed, seed % 6);
    num_paths += ExpectExhaustiveResult(seed, &ctc, true);
    num_paths += ExpectExhaustiveResult(seed, &transducer, false);
  }
  EXPECT_GT(num_paths, 500);
}

Matrix PeakedLogits(const std::vector<Index> &frames) {
  Matrix logits(Size(frames), kVocabSize);
  for (Index t = 0; t < Size(frames); ++t) logits(t, frames[t]) = 30;
  return logits;
}

TEST(GraphSearch, GivesEachTokensFirstFrameAndEachWordsTokens) {
  GraphBuilder builder;
  for (int i = 0; i < 2; ++i) builder.AddState(i == 0 ? 0 : kInfiniteCost);
  builder.AddArc(0, {2, kEpsilon, 0, 1});
  builder.AddArc(1, {2, 1, 0, 0});
  builder.AddArc(0, {3, 2, 0, 0});
  CtcScores acoustics(PeakedLogits({2, 2, 0, 1, 1, 0, 1, 0}));
  const Transcript best =
      SearchGraph({builder.Finish(0), {"<eps>", "aa", "<sil>"}, "graph"}, {}, &acoustics).at(0);
  EXPECT_THAT(best.hypothesis.tokens, testing::ElementsAre(2, 1, 1));
  EXPECT_THAT(best.hypothesis.frames, testing::ElementsAre(0, 3, 6));
  EXPECT_THAT(best.words, testing::ElementsAre(testing::FieldsAre("aa", 1, 3)));
}

TEST(GraphSearch, ReachesAFinalStateThatTheBeamWouldLoseIfThereAreFramesEnough) {
  const DecodingGraph graph(LinearGraph({2, 2}), {"<eps>", "", "a"}, "graph");
  CtcScores three_frames(PeakedLogits({0, 0, 0})), two_frames(PeakedLogits({1, 1}));
  EXPECT_EQ(SearchGraph(graph, {}, &three_frames).at(0).Text(), "a a");
  EXPECT_TRUE(SearchGraph(graph, {}, &two_frames).empty());
}

TEST(GraphSearch, PruningTradesScoreForWork) {
  const DecodingGraph graph = BigramGraph(TokenBigram::Estimate({{1, 2, 1}, {2}}, 3), nullptr);
  CtcScores acoustics(RandomLogits(1, 200));
  const auto cost = [&](float beam, Index max_active) {
    const Transcript best = SearchGraph(graph, {beam, max_active}, &acoustics).at(0);
    return best.acoustic_cost + best.lm_cost;
  };
  EXPECT_NEAR(cost(16, 100), cost(1000, 100), 1e-3);
  EXPECT_GT(cost(0.1f, 100), cost(16, 100) + 1);
  EXPECT_GT(cost(16, 1), cost(16, 100) + 1);
}

TEST(GraphSearch, AnMmiBigramGivesTheBestAlignmentUnderItsProbabilities) {
  const TokenBigram bigram = TokenBigram::Estimate({{1, 2, 1}, {1, 2}, {1}}, kVocabSize);
  for (int seed = 0; seed < 30; ++seed) {
    CtcScores acoustics(RandomLogits(seed, 5));
    BestItems<std::vector<Index>> best(1);
    for (const auto &[labels, cost] : AlignmentCosts(&acoustics, true)) {
      std::vector<Index> tokens;
      for (const Id label : labels) tokens.push_back(TokenOfLabel(label));
      best.Offer(bigram.LogProbability(tokens) - cost, tokens);
    }
    const Transcript found = SearchGraph(BigramGraph(bigram, nullptr), {}, &acoustics).at(0);
    EXPECT_EQ(found.hypothesis.tokens, best.Items()[0].second);
    EXPECT_NEAR(found.acoustic_cost + found.lm_cost, -best.Items()[0].first, 1e-4);
  }
}

TEST(Backtrace, CollectingKeepsThePathsOfTheTracesNamed) {
  const std::vector<Graph::Arc> arcs{{2, 1, 1, 0}, {2, 2, 2, 0}, {2, 3, 4, 0}};
  Backtrace backtrace;
  while (!backtrace.NeedsGarbageCollection()) backtrace.Extend(Backtrace::kEmpty, {&arcs[2], 0});
  const Backtrace::Trace better = backtrace.Extend(Backtrace::kEmpty, {&arcs[0], 0});
  const Backtrace::Trace worse = backtrace.Extend(Backtrace::kEmpty, {&arcs[1], 1});
  Backtrace::Trace last = backtrace.Extend(backtrace.Join(better, worse, 1), {&arcs[2], 2});
  backtrace.CollectGarbage({&last});
  EXPECT_EQ(last, 3);
  EXPECT_THAT(backtrace.BestPaths({{last, 10, 0}}, 5, 100, kNoId),
              testing::ElementsAre(testing::FieldsAre(testing::SizeIs(2), 10, 5),
                                   testing::FieldsAre(testing::SizeIs(2), 11, 6)));
}

}  // namespace
}  // namespace jebena
