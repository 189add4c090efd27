#include <gmock/gmock.h>

#include <numeric>

#include "emulator/emulator.h"
#include "support/devices.h"
#include "support/paths.h"
#include "support/scratch.h"
#include "support/step_rig.h"
#include "train/given_options.h"

namespace jebena {
namespace {

// Three pieces of speech by two speakers.
Corpus SpokenPieces(const Scratch &scratch, const FeatureConfig &config, const std::string &given,
                    const Encoder &encoder, const Supervision &supervision) {
  scratch.Write("wav.scp", "a " + DataPath("digits/a.wav") + "\n");
  scratch.Write("segments", "u a 0.2 0.6\nv a 0.7 0.93\nw a 1.1 1.45\n");
  scratch.Write("utt2spk", "u x\nv x\nw y\n");
  scratch.Write("text", "u one\nv\nw two\n");
  const TrainOptions options = GivenOptions(given).Values();
  FeatureSource source(DataDir::Read(scratch.Path(), Transcripts::kRequired), config);
  const Durations durations(source);
  return {ModelInput(std::move(source), options.input),
          durations,
          encoder,
          supervision,
          options,
          Corpus::Use::kTraining};
}

TEST_ON_EACH_DEVICE(DeferredFeatures, AreTheHostsAfterEveryTransformAndDistortion) {
  const StepRig rig(CpuDevice());
  const Supervision supervision(Tokenizer::FromLangDir(DataPath("digits")), "", "");
  FeatureConfig with_deltas = FeatureConfig::ForTraining();
  with_deltas.deltas.order = 1;
  const std::string warps =
      "\n--time-warp=5\n--time-stretch=0.2\n--mel-warp=3\n--random-gain=1\n--random-ripple=0.5";
  const std::string noise = "\n--noise-clips=0.4\n--noise=" + DataPath("digits/b.wav");
  const std::vector<std::pair<FeatureConfig, std::string>> cases = {
      {FeatureConfig::ForTraining(), "--cmvn=none\n--time-warp=5"},
      {FeatureConfig::ForTraining(), "--cmvn=global\n--delta-order=1" + warps},
      {with_deltas, "--cmvn=utterance\n--mel-warp=3"},
      {FeatureConfig::ForTraining(), "--cmvn=speaker\n--random-tilt=1" + noise},
      {FeatureConfig::OfNemo(128), "--cmvn=per-feature" + warps}};
  for (const auto &[config, given] : cases) {
    const Scratch scratch;
    const Corpus corpus =
        SpokenPieces(scratch, config, given + "\n--augment-from-step=0\n--volume-probability=0.7",
                     *rig.network.encoder, supervision);
    std::vector<Index> all(corpus.NumExamples());
    std::iota(all.begin(), all.end(), 0);
    const Batch expected = corpus.Load(all, 3), batch = corpus.Load(all, 3, {/*is_gpu=*/true});
    ASSERT_EQ(batch.deferred.size(), all.size());
    EXPECT_TRUE(batch.features.empty());

    emulator::GetCounts() = {};
    const Tensor features = batch.PackFeatures(device, expected.features[0].NumCols());
    EXPECT_EQ(emulator::GetCounts().stalls, 0);
    EXPECT_LE(emulator::GetCounts().launches, 11);  // One for each of nine stages and two layouts.
    const std::vector<Matrix> actual = features.Unpack();
    for (const Index u : all) {
      EXPECT_EQ(batch.NumFrames(u), expected.NumFrames(u));
      EXPECT_THAT(actual[u].Values(),
                  testing::Pointwise(testing::FloatNear(5e-3), expected.features[u].Values()))
          << given;
    }
  }
}

}  // namespace
}  // namespace jebena
