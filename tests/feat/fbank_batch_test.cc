#include "feat/fbank_batch.h"

#include "audio/audio_file.h"
#include "base/option_set.h"
#include "feat/deltas_table.h"
#include "feat/fbank_table.h"
#include "feat/feature_extractor.h"
#include "io/table.h"
#include "support/paths.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

std::vector<Wave> NoiseWaves(const std::vector<Index> &lengths, int sample_rate = 16000) {
  std::vector<Wave> waves;
  waves.reserve(lengths.size());
  for (const Index length : lengths)
    waves.push_back({sample_rate, RandomFeatures(1, length, static_cast<int>(waves.size()))});
  return waves;
}

void ExpectBatchEqualsHost(FbankOptions options, const std::string &flags,
                           const std::vector<Index> &lengths, Device &device) {
  SCOPED_TRACE(flags);
  OptionSet set;
  options.Register(&set);
  set.ReadConfigText(Join(SplitWords(flags), "\n"), "flags");
  const std::vector<Wave> waves = NoiseWaves(lengths);
  std::vector<RandomKey> dither(waves.size());
  for (Index u = 0; u < Size(waves); ++u) dither[u] = RandomKey(u);
  const std::vector<Matrix> batch = ComputeFbankBatch(options, waves, dither, device).Unpack();
  ASSERT_EQ(batch.size(), waves.size());
  const Fbank fbank(options);
  for (Index u = 0; u < Size(waves); ++u)
    EXPECT_TRUE(
        AllNearRelative(batch[u].Values(), fbank.Compute(waves[u], dither[u]).Values(), 1e-4));
}

TEST_ON_EACH_DEVICE(FbankBatch, EqualsTheHostsFilterbank) {
  for (const char *flags :
       {"--dither=0", "--center-frames --mel-scale=slaney --log-offset=1e7",
        "--dither=20000 --use-energy --subtract-mean",
        "--num-mel-bins=80 --snip-edges=false --sample-scale=1",
        "--use-energy --raw-energy=false --htk-compat --use-power=false --vtln-warp=0.9",
        "--use-log-fbank=false --remove-dc-offset=false --use-energy --energy-floor=1e12",
        "--round-to-power-of-two=false --frame-length=4.7"})
    ExpectBatchEqualsHost({}, flags, {720, 0, 100, 401}, device);
  ExpectBatchEqualsHost({}, "", {}, device);
  ExpectBatchEqualsHost({}, "--subtract-mean", {10}, device);
}

TEST_ON_EACH_DEVICE(FbankBatch, EqualsTheHostsMfcc) {
  for (const char *flags : {"", "--htk-compat --cepstral-lifter=0",
                            "--use-energy=false --num-mel-bins=40 --num-ceps=40 --frame-length=2"})
    ExpectBatchEqualsHost(FbankOptions::ForMfcc(), flags, {600, 0, 400}, device);
}

// A frame of one second leaves scratch rows for only 128 tasks.
TEST_ON_EACH_DEVICE(FbankBatch, TasksTakeSeveralFramesWhenScratchRunsOut) {
  ExpectBatchEqualsHost({}, "--frame-length=1000 --frame-shift=1", {17000, 17100}, device);
}

TEST_ON_EACH_DEVICE(FbankBatch, MatchesKaldiOnSpeech) {
  FbankOptions options;
  options.mel.num_bins = 80;
  const Tensor features =
      ComputeFbankBatch(options, {ReadWave(DataPath("fbank/slt-c.wav"))}, {}, device);
  const auto kaldi = ReadTable<Matrix>("ark:" + DataPath("fbank/fbank-80.ark"));
  EXPECT_TRUE(AllNear(features.ToHost(), kaldi.at("slt-c").Values(), 2e-2));
}

TEST_ON_EACH_DEVICE(FeatureExtractor, TakesABatchOfAnyAudio) {
  const FeatureExtractor extractor(FeatureConfig::Parse("--delta-order=2", "feats.conf"));
  std::vector<Wave> waves = NoiseWaves({900, 10});
  waves.push_back({8000, RandomFeatures(2, 500, 7)});
  const std::vector<Matrix> batch = extractor.Compute(waves, device).Unpack();
  ASSERT_EQ(batch.size(), waves.size());
  for (Index u = 0; u < Size(waves); ++u)
    EXPECT_TRUE(AllNearRelative(batch[u].Values(), extractor.Compute(waves[u]).Values(), 1e-3));
}

TEST_ON_EACH_DEVICE(FeatureTables, KeepTheirOrderAndWarpsOnAnyDevice) {
  const Scratch scratch;
  const std::vector<Wave> waves = NoiseWaves({600, 100, 500, 400});
  std::string archive;
  for (Index u = 0; u < Size(waves); ++u) archive += NumberToText(9 - u) + " " + WavBytes(waves[u]);
  FbankTableOptions options;
  options.vtln_map = "ark:" + scratch.Write("warps", "9 1\n8 1\n7 0.9\n6 1\n");
  const auto compute = [&](Device &on) {
    const std::string fbank = "ark:" + scratch.Path("fbank"),
                      deltas = "ark:" + scratch.Path("deltas");
    ComputeFbankTable(options, "ark:" + scratch.Write("waves", archive), fbank, on);
    AddDeltasToTable({}, 5, fbank, deltas, on);
    std::vector<float> values;
    for (const auto &[key, matrix] : TableReader<Matrix>(deltas)) {
      values.push_back(std::stof(key));
      values.insert(values.end(), matrix.Values().begin(), matrix.Values().end());
    }
    return values;
  };
  const std::vector<float> expected = compute(CpuDevice());
  EXPECT_EQ(expected.size(), 3U + 4 * 15);
  EXPECT_TRUE(AllNear(compute(device), expected, 1e-3));
}

}  // namespace
}  // namespace jebena
