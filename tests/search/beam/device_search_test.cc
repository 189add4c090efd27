#include "search/beam/device_search.h"

#include "model/network.h"
#include "search/beam/ctc_search.h"
#include "search/beam/transducer_search.h"
#include "support/tensors.h"

namespace jebena {
namespace {

void ExpectSameHypotheses(const std::vector<Hypothesis> &actual,
                          const std::vector<Hypothesis> &expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (Index u = 0; u < Size(actual); ++u) {
    EXPECT_EQ(actual[u].tokens, expected[u].tokens) << "utterance " << u;
    EXPECT_EQ(actual[u].frames, expected[u].frames) << "utterance " << u;
    EXPECT_TRUE(AllNear(actual[u].confidences, expected[u].confidences, 1e-4)) << "utterance " << u;
  }
}

// With few tokens and flat scores hypotheses merge often, and a beam of 7 has empty slots at first.
TEST_ON_EACH_DEVICE(DeviceSearch, FindsWhatTheHostsTransducerSearchFinds) {
  for (const Index context_size : {1, 2, 3}) {
    NetworkConfig config;
    config.vocab_size = 4;
    config.architecture.decoder_dim = config.architecture.joiner_dim = 8;
    config.architecture.context_size = context_size;
    const ParameterSource source = FreshParameters(context_size);
    ParameterStore store;
    const TransducerHead head(Scope(device, source, &store), config, 6);
    const Tensor encoded = RandomFrames(device, {12, 0, 1, 30}, {6}, 1, 8);
    for (const Index beam_size : {1, 3, 7}) {
      std::vector<Hypothesis> expected;
      for (const std::vector<Transcript> &ranking : SearchTransducer(head, encoded, beam_size))
        expected.push_back(ranking.front().hypothesis);
      EXPECT_GT(expected[3].tokens.size(), 2U);
      ExpectSameHypotheses(SearchTransducerOnDevice(head, encoded, beam_size), expected);
    }
    EXPECT_TRUE(SearchTransducerOnDevice(head, RandomFrames(device, {}, {6}, 1), 2).empty());
    const Tensor not_numbers =
        Tensor::Activations(device, {2, 6}, std::vector(12, NAN), Layout(device, {2}));
    EXPECT_TRUE(SearchTransducerOnDevice(head, not_numbers, 2)[0].tokens.empty());
  }
}

TEST_ON_EACH_DEVICE(DeviceSearch, FindsWhatTheHostsGreedyCtcSearchFinds) {
  for (const Index vocab_size : {3, 70}) {
    const Tensor logits = RandomFrames(device, {9, 0, 1, 30}, {vocab_size}, 1);
    std::vector<Hypothesis> expected;
    for (const Matrix &utterance : logits.Unpack())
      expected.push_back(SearchCtcGreedily(utterance));
    ExpectSameHypotheses(SearchCtcGreedilyOnDevice(logits), expected);
  }
}

}  // namespace
}  // namespace jebena
