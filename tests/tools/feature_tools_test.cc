#include <gmock/gmock.h>

#include <cmath>

#include "audio/audio_file.h"
#include "feat/feature_extractor.h"
#include "io/table.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

using FeatureTable = std::map<std::string, Matrix>;

// Runs a command, whose last argument is to be a wspecifier, beside the reference files.
FeatureTable FeaturesFrom(const std::string &command) {
  const Scratch scratch;
  const std::string archive = "ark:" + scratch.Path("out.ark");
  const CommandResult result = RunCommand(command + " " + archive, DataPath("fbank"));
  EXPECT_EQ(result.status, 0) << result.err;
  return ReadTable<Matrix>(archive);
}

void ExpectReferenceFeatures(const std::string &name, const std::string &command, double limit,
                             double mean_limit = 1e-4) {
  SCOPED_TRACE(command);
  const FeatureTable actual = FeaturesFrom(command);
  const FeatureTable reference = ReadTable<Matrix>("ark:" + DataPath("fbank/" + name + ".ark"));
  ASSERT_EQ(actual.size(), reference.size());
  double total_difference = 0, count = 0;
  for (const auto &[key, expected] : reference) {
    const Matrix &features = actual.at(key);
    ASSERT_EQ(features.NumCols(), expected.NumCols());
    ASSERT_TRUE(AllNear(features.Values(), expected.Values(), limit)) << key;
    for (Index i = 0; i < expected.NumElements(); ++i, ++count)
      total_difference += std::abs(features.Data()[i] - expected.Data()[i]);
  }
  EXPECT_LE(total_difference / count, mean_limit);
}

void ExpectFeatureToolFails(const Scratch &scratch, const std::string &command,
                            const std::string &message) {
  const std::vector<std::string> files = scratch.List();
  const CommandResult result = RunCommand(command, scratch.Path());
  EXPECT_EQ(result.status, 1) << command;
  EXPECT_THAT(result.err, testing::HasSubstr(message));
  EXPECT_EQ(scratch.List(), files);
}

TEST(ComputeFbankFeats, MatchesTheReferences) {
  const auto check = [](const std::string &name, const std::string &arguments,
                        double limit = 5e-3) {
    ExpectReferenceFeatures("fbank-" + name, "compute-fbank-feats --dither=0 " + arguments, limit);
  };
  check("default", "scp:all.scp");
  check("80", "--num-mel-bins=80 scp:all.scp", 2e-2);
  check("icefall-unit",
        "--num-mel-bins=80 --snip-edges=false --high-freq=-400 --sample-scale=1 scp:all.scp", 2e-2);
  check("icefall-int16", "--config=icefall.conf scp:all.scp", 2e-2);
  check("8k", "--sample-frequency=8000 --num-mel-bins=40 scp:8k.scp");
  check("upsampled", "--allow-upsample scp:8k.scp");
  check("downsampled", "--sample-frequency=8000 --allow-downsample scp:one.scp");
  check("edge-snip", "scp:edge.scp");
  check("edge-nosnip", "--snip-edges=false scp:edge.scp");
  for (const std::string window : {"hamming", "hanning", "rectangular", "sine", "blackman"})
    check(window, "--window-type=" + window + " scp:one.scp");
  check("energy", "--use-energy --energy-floor=1e5 scp:one.scp");
  check("htk", "--use-energy --raw-energy=false --htk-compat --use-power=false scp:one.scp");
  check("plain",
        "--round-to-power-of-two=false --remove-dc-offset=false --preemphasis-coefficient=0 "
        "--frame-length=20 --frame-shift=12.5 scp:one.scp");
  check("vtln", "--vtln-warp=1.1 scp:one.scp");
  check("vtln", "'--vtln-map=ark:echo slt-c 1.1 |' scp:all.scp");
  check("vtln", "'--vtln-map=ark:echo s 1.1 |' '--utt2spk=ark:echo slt-c s |' scp:all.scp");
}

TEST(ComputeMfccFeats, MatchesTheReferences) {
  const auto check = [](const std::string &name, const std::string &arguments) {
    ExpectReferenceFeatures("mfcc-" + name, "compute-mfcc-feats --dither=0 " + arguments, 2e-2,
                            1e-3);
  };
  check("default", "scp:all.scp");
  check("hires", "--config=hires.conf scp:one.scp");
  check("icefall-int16", "--snip-edges=false --high-freq=-400 --use-energy=false scp:one.scp");
  check("htk", "--htk-compat --use-energy=false scp:one.scp");
  check("8k", "--sample-frequency=8000 scp:8k.scp");
}

TEST(FeatureTools, MatchTheReferencesOnTheEmulatedGpu) {
  const std::string back_end = "JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() + "' ";
  ExpectReferenceFeatures(
      "fbank-default", back_end + "compute-fbank-feats --device=cuda --dither=0 scp:all.scp", 5e-3);
  ExpectReferenceFeatures("mfcc-default",
                          back_end + "compute-mfcc-feats --device=cuda --dither=0 scp:all.scp",
                          2e-2, 1e-3);
  ExpectReferenceFeatures("deltas", back_end + "add-deltas --device=cuda ark:mfcc-default.ark",
                          2e-5);
}

TEST(FeatureTools, OpenNoGpuUnlessAsked) {
  const std::string tool = "JEBENA_CUDA_BACK_END=gone.so add-deltas ",
                    tables = " ark:deltas.ark ark:/dev/null";
  EXPECT_EQ(RunCommand(tool + "--device=auto" + tables, DataPath("fbank")).err, "");
  EXPECT_EQ(RunCommand(tool + "--device=cuda" + tables, DataPath("fbank")).status, 1);
}

TEST(FeatureTools, ReadAndWriteTheFilesOfHtkAndSphinx) {
  const Matrix expected = FeaturesFrom("copy-feats ark:mfcc-default.ark").at("slt-c");
  for (const char *command : {"copy-feats --htk-in ark:mfcc-default.htk.ark",
                              "echo slt-c slt-c.sphinx | copy-feats --sphinx-in scp:-"})
    EXPECT_EQ(FeaturesFrom(command).at("slt-c").Values(), expected.Values()) << command;
  const std::string write = "compute-mfcc-feats --dither=0 --output-format=htk scp:one.scp ark:-";
  EXPECT_EQ(RunCommand(write + " | cmp -n 18 - mfcc-default.htk.ark", DataPath("fbank")).status, 0);
  EXPECT_TRUE(AllNear(FeaturesFrom(write + " | copy-feats --htk-in ark:-").at("slt-c").Values(),
                      expected.Values(), 2e-2));
}

TEST(ComputeFbankFeats, WarnsOfEmptyFiltersAndCountsUnreadableEntries) {
  const CommandResult result = RunCommand(
      "echo gone gone.wav | cat - one.scp | compute-fbank-feats --num-mel-bins=128 scp,p:- "
      "ark:/dev/null",
      DataPath("fbank"));
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, testing::AllOf(testing::HasSubstr("1 of the 128 mel filters"),
                                         testing::HasSubstr("Skipped 1 of the 2 entries"),
                                         testing::HasSubstr("features of 1 of 2 utterances")));
}

TEST(ComputeFbankFeats, DithersAnUtteranceAlikeInAnyCompany) {
  const Matrix alone = FeaturesFrom("compute-fbank-feats scp:one.scp").at("slt-c");
  EXPECT_EQ(FeaturesFrom("compute-fbank-feats --num-threads=3 scp:all.scp").at("slt-c").Values(),
            alone.Values());
  EXPECT_NE(FeaturesFrom("compute-fbank-feats --dither=0 scp:one.scp").at("slt-c").Values(),
            alone.Values());
}

TEST(ComputeFbankFeats, SkipsWhatDoesNotSuitAndUsesTheFirstChannel) {
  const Scratch scratch;
  Wave stereo{16000, Matrix(2, 1600)};
  stereo.samples(1, 200) = 0.5f;
  scratch.Write("stereo.wav", WavBytes(stereo));
  scratch.Write("short.wav", WavBytes(Tone(440, 500)));
  scratch.Write("narrow.wav", WavBytes(Tone(440, 800, 8000)));
  scratch.Write("wav.scp", "stereo stereo.wav\nshort short.wav\nnarrow narrow.wav\n");
  const CommandResult result = RunCommand(
      "compute-fbank-feats --dither=0 --min-duration=0.05 --write-utt2dur=ark,t:- scp:wav.scp "
      "ark:f",
      scratch.Path());
  EXPECT_EQ(result.out, "stereo 0.1 \n");
  EXPECT_THAT(result.err,
              testing::AllOf(testing::HasSubstr("2 channels"), testing::HasSubstr("--min-duration"),
                             testing::HasSubstr("--allow-upsample")));
  EXPECT_LT(ReadTable<Matrix>("ark:" + scratch.Path("f")).at("stereo")(0, 0), -15);
}

TEST(AddDeltasTool, MatchesTheReferences) {
  ExpectReferenceFeatures("deltas", "add-deltas ark:mfcc-default.ark", 2e-5);
  ExpectReferenceFeatures(
      "deltas-o3-w1-t4",
      "add-deltas --delta-order=3 --delta-window=1 --truncate=4 ark:mfcc-default.ark", 2e-5);
  EXPECT_EQ(FeaturesFrom("add-deltas ark:fbank-edge-snip.ark").size(), 3U);  // Two are empty.
  EXPECT_TRUE(FeaturesFrom("echo 'a [ ]' | add-deltas ark:-").empty());
}

TEST(FeatureTools, StoreExactlyWhatTheExtractorComputes) {
  const FeatureExtractor extractor(FeatureConfig::Parse(
      "--num-mel-bins=40\n--allow-upsample\n--subtract-mean\n--delta-order=2", "feats.conf"));
  const FeatureTable stored = FeaturesFrom(
      "cat one.scp 8k.scp | compute-fbank-feats --dither=0 --num-mel-bins=40 --allow-upsample "
      "--subtract-mean scp:- ark:- | add-deltas ark:-");
  ASSERT_EQ(stored.size(), 2U);
  for (const auto &[key, features] : stored)
    EXPECT_EQ(extractor.Compute(ReadWave(DataPath("fbank/" + key + ".wav"))).Values(),
              features.Values());
}

TEST(PerturbSpeed, WorksOnTablesAndInsideAScript) {
  const FeatureTable piped = FeaturesFrom(
      "echo 'slt-a perturb-speed --speed=0.9 - - <../audio/speech.flac |' | "
      "compute-fbank-feats scp:-");
  const FeatureTable table =
      FeaturesFrom("perturb-speed --speed=0.9 scp:all.scp ark:- | compute-fbank-feats ark:-");
  EXPECT_EQ(piped.at("slt-a").NumRows(), 136);
  EXPECT_EQ(piped.at("slt-a").Values(), table.at("slt-a").Values());
}

TEST(PerturbSpeed, ASpeedMapGivesTheSameFeaturesForTheUtterancesThatItNames) {
  const FeatureTable plain = FeaturesFrom("compute-fbank-feats scp:all.scp");
  const FeatureTable slow =
      FeaturesFrom("perturb-speed --speed=0.9 scp:all.scp ark:- | compute-fbank-feats ark:-");
  const FeatureTable mapped =
      FeaturesFrom("echo slt-a 0.9 | compute-fbank-feats --speed-map=ark:- scp:all.scp");
  ASSERT_GT(plain.size(), 1U);
  for (const auto &[key, features] : plain)
    EXPECT_EQ(mapped.at(key).Values(), (key == "slt-a" ? slow.at(key) : features).Values()) << key;
}

TEST(FeatureTools, FailWithAMessageAndNoOutput) {
  const Scratch scratch;
  scratch.Write("a.wav", WavBytes(Tone(440, 1600)));
  scratch.Write("good.scp", "a a.wav\n");
  scratch.Write("bad.scp", "a a.wav\nb good.scp\n");
  scratch.Write("feats.txt", "a [ 1 2 ]\n");
  const auto check = [&](const std::string &command, const std::string &message) {
    ExpectFeatureToolFails(scratch, command, message);
  };
  check("compute-fbank-feats scp:bad.scp ark,scp:o.ark,o.scp", "good.scp: it is not in a known");
  check("compute-fbank-feats ark:good.scp ark:o", "use scp:");
  check("compute-fbank-feats --channel=1 scp:good.scp ark:o", "no utterance that can be used");
  check("compute-fbank-feats --device=gpu scp:good.scp ark:o", "--device must be");
  check("compute-mfcc-feats --num-ceps=24 scp:good.scp ark:o", "--num-ceps is 24");
  check("compute-mfcc-feats --output-format=htk scp:good.scp ark,t:o", "no text form");
  check("compute-fbank-feats scp:good.scp ark:/dev/full", "No space left");
  check("compute-fbank-feats --speed-map=ark:good.scp scp:good.scp ark:o", "Expected a speed");
  check("echo a 0 | compute-fbank-feats --speed-map=ark:- scp:good.scp ark:o", "factor is 0");
  check("add-deltas --truncate=3 ark:feats.txt ark:o", "only 2 columns");
  check("add-deltas --delta-order=-1 ark:feats.txt ark:o", "--delta-order is -1");
  check("perturb-speed --speed=0 a.wav o.wav", "speed factor is 0");
  check("perturb-speed missing.wav o.wav", "missing.wav");
  check("perturb-speed scp:good.scp o.wav", "two tables or two files");
}

}  // namespace
}  // namespace jebena
