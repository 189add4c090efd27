// Searches of heads that move by other than one frame, against trying every alignment.

#include <gmock/gmock.h>

#include <map>

#include "loss/labels.h"
#include "search/beam/transducer_search.h"
#include "search/graph/graph_search.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// Two tokens beside blank, and three frames.
class SmallTransducer {
 public:
  struct Alignments {
    double sum = kImpossible, best = kImpossible;
    Hypothesis likeliest{};
  };

  SmallTransducer(int seed, const std::vector<Index> &durations)
      : source_(FreshParameters(seed)),
        head_(Scope(CpuDevice(), source_, &store_), ConfigWith(durations), 4),
        encoded_(RandomFrames(CpuDevice(), {3}, {4}, seed, 4)),
        frames_(head_.encoder_proj(encoded_)) {
    Walk({}, 0, 0, 0, 0);
  }

  const TransducerHead &Head() const { return head_; }
  const Tensor &Encoded() const { return encoded_; }
  Matrix Frames() const { return frames_.Unpack()[0]; }
  const std::map<std::vector<Index>, Alignments> &ByTokens() const { return by_tokens_; }

 private:
  static NetworkConfig ConfigWith(const std::vector<Index> &durations) {
    NetworkConfig config;
    config.vocab_size = 3;
    config.architecture.decoder_dim = config.architecture.joiner_dim = 8;
    config.transducer = {/*lstm_layers=*/1, /*max_symbols=*/2, durations};
    return config;
  }

  // From the whole sequence, and so without the searches' states.
  std::vector<float> LogProbs(const std::vector<Index> &tokens, Index t) const {
    const Matrix predicted =
        head_.decoder_proj((*head_.predictor)(Labels(CpuDevice(), {tokens}).Tokens(), {}))
            .Unpack()[0];
    std::vector<float> sums(8);
    for (Index c = 0; c < 8; ++c) sums[c] = predicted(Size(tokens), c) + frames_.Data()[t * 8 + c];
    std::vector<float> logits =
        head_.Logits(Tensor::Activations(CpuDevice(), {1, 8}, sums)).ToHost();
    NormaliseRows(logits.data(), 1, 3);
    if (Size(logits) > 3) NormaliseRows(&logits[3], 1, Size(logits) - 3);
    return logits;
  }

  // In `graph_score` the likeliest duration is free.
  void Walk(const Hypothesis &path, Index t, Index num_on_frame, double log_prob,
            double graph_score) {
    if (t >= 3) {
      Alignments &found = by_tokens_[path.tokens];
      found.sum = LogSum(found.sum, log_prob);
      if (graph_score > found.best) found = {found.sum, graph_score, path};
      return;
    }
    const std::vector<float> scores = LogProbs(path.tokens, t);
    const std::vector<Index> &durations = head_.config.durations;
    for (Index token = 0; token < 3; ++token) {
      for (Index i = 0; i < std::max<Index>(Size(durations), 1); ++i) {
        Index move = durations.empty() ? Index{token == 0} : durations[i];
        if (move == 0 && token == 0) continue;
        if (move == 0 && num_on_frame == 1) move = 1;
        Hypothesis next = path;
        if (token != 0) next.Add(token, t, 1, durations.empty() ? -1 : move);
        const float duration = durations.empty() ? 0 : scores[3 + i];
        const float likeliest =
            durations.empty() ? 0 : *std::max_element(scores.begin() + 3, scores.end());
        Walk(next, t + move, move == 0 ? 1 : 0, log_prob + scores[token] + duration,
             graph_score + scores[token] + duration - likeliest);
      }
    }
  }

  ParameterSource source_;
  ParameterStore store_;
  TransducerHead head_;
  Tensor encoded_, frames_;
  std::map<std::vector<Index>, Alignments> by_tokens_;
};

const std::vector<std::vector<Index>> kKindsOfDurations{{}, {0, 1, 2}, {1, 3}};

TEST(FrameAdvance, AWideBeamSumsTheAlignmentsOfEachSequence) {
  for (int seed = 0; seed < 6; ++seed) {
    const SmallTransducer model(seed, kKindsOfDurations[seed % 3]);
    const std::vector<Transcript> found = SearchTransducer(model.Head(), model.Encoded(), 1000)[0];
    Index num_likely = 0;
    for (const auto &entry : model.ByTokens()) {
      if (entry.second.sum < -4) continue;  // Even a wide beam drops the very unlikely.
      const auto same = std::find_if(found.begin(), found.end(), [&](const Transcript &other) {
        return other.hypothesis.tokens == entry.first;
      });
      ASSERT_NE(same, found.end()) << seed;
      EXPECT_NEAR(-same->acoustic_cost, entry.second.sum, 1e-3) << seed;
      ++num_likely;
    }
    EXPECT_GT(num_likely, 3);
  }
}

TEST(FrameAdvance, HowTheFramesAreDividedMakesNoDifference) {
  for (int seed = 0; seed < 6; ++seed) {
    const SmallTransducer model(seed, kKindsOfDurations[seed % 3]);
    const Tensor encoded = RandomFrames(CpuDevice(), {30}, {4}, seed, 8);
    const Matrix frames = model.Head().encoder_proj(encoded).Unpack()[0];
    for (const Index beam_size : {1, 4}) {
      Joiner joiner(model.Head());
      const auto search = StartTransducerSearch(&joiner, beam_size, nullptr, 0);
      for (Index t = 0; t < frames.NumRows(); ++t) {
        Matrix row(1, frames.NumCols());
        std::copy_n(frames.Row(t), row.NumCols(), row.Data());
        search->Read(std::move(row));
      }
      const Hypothesis parts = search->Finish()[0].hypothesis,
                       whole = SearchTransducer(model.Head(), encoded, beam_size)[0][0].hypothesis;
      EXPECT_EQ(std::tie(parts.tokens, parts.frames, parts.durations),
                std::tie(whole.tokens, whole.frames, whole.durations));
    }
  }
}

TEST(FrameAdvance, GraphSearchFindsTheBestAlignmentOfASentence) {
  for (int seed = 0; seed < 6; ++seed) {
    const SmallTransducer model(seed, kKindsOfDurations[seed % 3]);
    for (const auto &[tokens, alignments] : model.ByTokens()) {
      GraphBuilder builder;
      for (Index i = 0; i <= Size(tokens); ++i)
        builder.AddState(i == Size(tokens) ? 0 : kInfiniteCost);
      for (Id i = 0; i < Size(tokens); ++i)
        builder.AddArc(i, {LabelOfToken(static_cast<Id>(tokens[i])), 1, 0, i + 1});
      const DecodingGraph graph(builder.Finish(0), {"<eps>", "word"}, "graph");
      Joiner joiner(model.Head());
      TransducerScores acoustics(&joiner, model.Frames());
      const Transcript found = SearchGraph(graph, {1000, 1000}, &acoustics).at(0);
      EXPECT_NEAR(-found.acoustic_cost, alignments.best, 1e-4) << seed;
      EXPECT_EQ(found.hypothesis.frames, alignments.likeliest.frames) << seed;
      EXPECT_EQ(found.hypothesis.durations, alignments.likeliest.durations) << seed;
    }
  }
}

}  // namespace
}  // namespace jebena
