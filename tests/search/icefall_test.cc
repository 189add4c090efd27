// A whole icefall checkpoint, from audio to tokens.

#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "feat/feature_extractor.h"
#include "model/tensor_file.h"
#include "search/search.h"
#include "support/paths.h"
#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using testing::ElementsAre;

Network IcefallNetwork(Device &device) {
  const NetworkConfig config = NetworkConfig::Parse(R"(
      --num-encoder-layers=1
      --encoder-dim=12,12,16,20,16,12
      --feedforward-dim=16,16,20,24,20,16
      --num-heads=2,2,2,4,2,2
      --cnn-module-kernel=7,7,5,3,5,7
      --query-head-dim=4
      --value-head-dim=3
      --pos-head-dim=2
      --pos-dim=8
      --decoder-dim=16
      --joiner-dim=20
      --vocab-size=48
      --use-ctc=true)",
                                                    "the test");
  return {device, config,
          StoredParameters(SafetensorsReader(DataPath("model/icefall_weights.safetensors")))};
}

Matrix IcefallFeatures() {
  return FeatureExtractor(FeatureConfig::ForTraining())
      .Compute(ReadWave(DataPath("model/icefall_test.wav")));
}

TEST_ON_EACH_DEVICE(Icefall, NetworkMatchesFromAudioAndFromStoredFeatures) {
  const Network network = IcefallNetwork(device);
  const Reference expected("model/icefall_expected.safetensors");
  const Matrix features = IcefallFeatures();
  EXPECT_TRUE(AllNear(features.Values(), expected.Floats("fbank"), 2e-3));
  EXPECT_TRUE(
      AllNear(network.Encode({features}).ToHost(), expected.Floats("model/encoder_output"), 2e-4));
  const Tensor encoded =
      network.Encode(expected.Load(device, "fbank", Layout(device, {265})).Unpack());
  EXPECT_TRUE(AllNear(encoded.ToHost(), expected.Floats("model/encoder_output"), 1e-4));

  Matrix scores = (*network.ctc)(encoded, {}).Unpack()[0];
  for (Index t = 0; t < scores.NumRows(); ++t) {
    const float normaliser = LogNormaliser(scores.Row(t), 48);
    for (Index v = 0; v < 48; ++v) scores(t, v) -= normaliser;
  }
  EXPECT_TRUE(AllNear(scores.Values(), expected.Floats("model/ctc_output"), 5e-4));
}

TEST_ON_EACH_DEVICE(Icefall, SearchesGiveItsTokensInAnyBatch) {
  const Network network = IcefallNetwork(device);
  const Tensor encoded =
      network.Encode({Matrix(50, 80, -3), Matrix(), IcefallFeatures(), Matrix(400, 80, -9)});
  const std::vector<Index> frames{0,  1,  2,  16, 17, 18, 19, 22, 23, 24, 25, 26, 27, 36,
                                  37, 38, 39, 44, 46, 48, 49, 50, 51, 52, 53, 56, 57, 58};

  const std::vector<Hypothesis> greedy = Search(network, encoded, {});
  EXPECT_TRUE(greedy[1].tokens.empty());
  EXPECT_THAT(greedy[2].tokens, ElementsAre(26, 28, 12, 34, 34, 22, 22, 39, 36, 13, 38, 46, 46, 34,
                                            34, 34, 34, 24, 24, 10, 10, 20, 20, 20, 20, 15, 24, 7));
  EXPECT_EQ(greedy[2].frames, frames);

  const Hypothesis beam = Search(network, encoded, {SearchMethod::kBeam, 4})[2];
  EXPECT_THAT(beam.tokens, ElementsAre(26, 28, 12, 34, 34, 22, 22, 39, 39, 13, 38, 46, 46, 34, 34,
                                       34, 34, 24, 24, 10, 10, 20, 20, 20, 20, 15, 24, 7));
  EXPECT_EQ(beam.frames, frames);

  EXPECT_THAT(Search(network, encoded, {SearchMethod::kGreedy, 4, Head::kCtc})[2].tokens,
              ElementsAre(21, 31, 35, 46, 22, 22, 21, 41, 21, 35, 45, 22, 35, 22, 20));
}

}  // namespace
}  // namespace jebena
