#include "train/feed/corpus.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/strings.h"
#include "io/table.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/step_rig.h"
#include "support/waves.h"
#include "train/given_options.h"
#include "train/init/freeze.h"

namespace jebena {
namespace {

using testing::HasSubstr;

class CorpusTest : public testing::Test {
 protected:
  void SetUp() override {
    scratch_.Write("text", "a nine seven seven\nb five four eight\nc four eight six four\n");
    std::string recordings;
    for (const std::string id : {"a", "b", "c"})
      recordings += id + " " + DataPath("digits/" + id + ".wav") + "\n";
    scratch_.Write("wav.scp", recordings);
  }

  FeatureSource Source() const {
    return FeatureSource(DataDir::Read(scratch_.Path(), Transcripts::kRequired));
  }

  std::unique_ptr<Corpus> Open(const std::string &given) const {
    const TrainOptions options = GivenOptions(given).Values();
    return std::make_unique<Corpus>(ModelInput(Source(), options.input),
                                    Durations(Source(), options.durations), *rig_.network.encoder,
                                    supervision_, options, Corpus::Use::kTraining);
  }

  // Utterance i has 1 + i % 4 words, and lasts 0.1 s and 0.2 s for each.
  void WriteManyUtterances(int count) const {
    std::vector<std::string> paths;
    for (int words = 1; words <= 4; ++words)
      paths.push_back(scratch_.Rewrite(std::to_string(words) + ".wav",
                                       WavBytes(Tone(440, 1600 + 3200 * words))));
    std::string text, recordings;
    for (int i = 0; i < count; ++i) {
      text += std::to_string(i) + " " + Join(std::vector<std::string>(1 + i % 4, "six")) + "\n";
      recordings += std::to_string(i) + " " + paths[i % 4] + "\n";
    }
    scratch_.Rewrite("text", text);
    scratch_.Rewrite("wav.scp", recordings);
  }

  Scratch scratch_;
  StepRig rig_{CpuDevice()};
  Supervision supervision_{Tokenizer::FromLangDir(DataPath("digits")), "", ""};
};

TEST_F(CorpusTest, PausesStayWithinTheExtentAndMakeNoUtteranceTooLong) {
  WriteManyUtterances(1);
  const auto corpus = Open("--pad-seconds=1\n--pad-probability=1\n--max-utterance-seconds=0.4\n");
  Index longest = 0;
  for (Index step = 1; step <= 30; ++step)
    longest = std::max(longest, corpus->Load({0}, step).features.at(0).NumRows());
  EXPECT_GT(longest, 130);
  EXPECT_LE(longest, corpus->ExtentOf(0).frames);
  EXPECT_EQ(corpus->Load({0}).features.at(0).NumRows(), 30);
}

TEST_F(CorpusTest, DistortionsDependOnStepAndExampleAloneAndStayWithinTheExtent) {
  const std::string noise = scratch_.Write("noise.wav", WavBytes(Tone(700, 3000)));
  const std::string plain = "--time-stretch=0.1\n--noise-clips=0.7\n";
  const std::string options =
      plain + "--noise-probability=1\n--reverb=synthetic\n--reverb-probability=1\n--noise=" + noise;
  const auto corpus = Open(options), twin = Open(options), quiet = Open(plain);
  ASSERT_EQ(corpus->NumExamples(), 5);
  EXPECT_THAT(corpus->PlanEpoch(0),
              testing::ElementsAre(testing::UnorderedElementsAre(0, 1, 2, 3, 4)));
  EXPECT_NE(corpus->Fingerprint(), quiet->Fingerprint());
  for (Index step = 1; step <= 4; ++step) {
    const Batch batch = corpus->Load({0, 1, 2, 3, 4}, step);
    for (Index e = 4; e >= 0; --e) {
      EXPECT_EQ(twin->Load({e}, step).features[0].Values(), batch.features[e].Values());
      EXPECT_NE(twin->Load({e}, step + 1).features[0].Values(), batch.features[e].Values());
      EXPECT_LE(batch.features[e].NumRows(), corpus->ExtentOf(e).frames);
      EXPECT_EQ(batch.transcripts[e], corpus->Placeholder(e).transcripts[0]);
      EXPECT_EQ(batch.transcripts[e].empty(), e >= 3);
    }
    const Matrix clean = quiet->Load({0}, step).features[0];
    EXPECT_EQ(clean.NumRows(), batch.features[0].NumRows());
    EXPECT_NE(clean.Values(), batch.features[0].Values());
  }
}

TEST_F(CorpusTest, ARunHasTheWordsOfAllItsAudioAndStaysWithinTheExtent) {
  WriteManyUtterances(8);
  const auto corpus = Open("--join-probability=0.5\n--join-gap-seconds=0\n--speeds=1\n");
  std::set<Index> numbers_of_clips;
  for (Index step = 1; step <= 40; ++step) {
    const Batch batch = corpus->Load({1}, step);
    const Index num_words = Size(SplitWords(batch.texts[0])), num_frames = batch.NumFrames(0);
    EXPECT_EQ((num_frames - 20 * num_words) % 10, 0);
    numbers_of_clips.insert((num_frames - 20 * num_words) / 10);
    EXPECT_EQ(Size(batch.transcripts[0]), num_words);
    EXPECT_LE(num_frames, corpus->ExtentOf(1).frames);
    EXPECT_LE(num_words, corpus->ExtentOf(1).tokens);
  }
  EXPECT_THAT(numbers_of_clips, testing::ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(corpus->Load({1}).texts[0], "six six");
}

TEST_F(CorpusTest, GeneratedClipsAndBabbleHaveNoWordsAndAreNewInEachStep) {
  const auto corpus = Open("--synthetic-clips=0.7\n--babble-clips=0.4\n--pad-seconds=0.3\n");
  ASSERT_EQ(corpus->NumExamples(), 6);
  for (Index e = 3; e < 6; ++e) {
    const Batch batch = corpus->Load({e}, 1);
    EXPECT_THAT(batch.transcripts[0], testing::IsEmpty());
    EXPECT_LE(batch.NumFrames(0), corpus->ExtentOf(e).frames);
    EXPECT_EQ(batch.features[0].Values(), corpus->Load({e}, 1).features[0].Values());
    EXPECT_NE(batch.features[0].Values(), corpus->Load({e}, 2).features[0].Values());
  }
}

TEST_F(CorpusTest, ByDefaultStoredFeaturesAreAlsoHeardTwentyDecibelsQuieter) {
  TableWriter<Matrix> writer("ark,scp:" + scratch_.Path("f.ark") + "," +
                             scratch_.Path("feats.scp"));
  writer.Write("a", Matrix(100, 23, 12));
  writer.Close();
  scratch_.Write("text", "a six\n");
  const auto gains = [&](const std::string &cmvn) {
    const auto corpus = Open("--cmvn=" + cmvn);
    const float stored = corpus->Load({0}).features[0](0, 0);
    std::vector<float> decibels;
    for (Index step = 1; step <= 60; ++step)
      decibels.push_back((corpus->Load({0}, step).features[0](0, 0) - stored) * 10 /
                         std::log(10.f));
    return decibels;
  };
  testing::internal::CaptureStderr();
  EXPECT_THAT(gains("none"), testing::Each(0));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("unknown origin"));
  scratch_.Write("feats.conf", "--dither=0\n");
  for (const char *cmvn : {"none", "global"})
    EXPECT_THAT(gains(cmvn),
                testing::AllOf(testing::Contains(0), testing::Contains(testing::Lt(-20)),
                               testing::Each(testing::Ge(-25))));
  EXPECT_THAT(gains("speaker"), testing::Each(testing::FloatNear(0, 1e-4)));
  EXPECT_THAT(ErrorFrom([&] { Open("--reverb=synthetic"); }), HasSubstr("--features=audio"));
}

TEST_F(CorpusTest, LengthsComeFromTablesWithoutOpeningEveryUtterance) {
  WriteManyUtterances(10);
  std::string seconds;
  for (int i = 0; i < 9; ++i) seconds += fmt::format("{} {:g}\n", i, 0.33 + 0.2 * (i % 4));
  scratch_.Write("utt2dur", seconds);
  EXPECT_THAT(Durations(Source(), DurationSource::kTables).num_frames,
              testing::ElementsAre(33, 53, 73, 93, 33, 53, 73, 93, 33, 50));
  EXPECT_EQ(Durations(Source()).num_frames[0], 30);
  scratch_.Write("segments", "0 3 0.1 0.5\n1 3 0 -1\n");
  scratch_.Write("text", "0\n1\n");
  EXPECT_THAT(Durations(Source(), DurationSource::kTables).num_frames,
              testing::ElementsAre(40, 53));
  scratch_.Write("segments", "0 3 0 -1\n1 3 0 -1\n");
  scratch_.Write("utt2dur", "0 900\n1 900\n");
  EXPECT_THAT(ErrorFrom([&] { Durations(Source(), DurationSource::kTables); }),
              HasSubstr("lasts 0.9 s, but they give it 15 min"));
}

TEST_F(CorpusTest, EstimatedLengthsAreCheckedWhenTheUtteranceIsRead) {
  WriteManyUtterances(1001);
  // The last two are not in the sample.
  scratch_.Rewrite("wav.scp", scratch_.Read("wav.scp") + "gone gone.wav\nlong " +
                                  DataPath("digits/a.wav") + "\n");
  scratch_.Rewrite("text", scratch_.Read("text") + "gone six\nlong six\n");
  const Durations durations(Source(), DurationSource::kTables);
  EXPECT_EQ(std::count(durations.is_estimate.begin(), durations.is_estimate.end(), false), 300);
  for (int i = 0; i < 1001; ++i) ASSERT_EQ(durations.num_frames[i], 30 + 20 * (i % 4));
  const Batch batch =
      Open("--durations=tables\n--max-utterance-seconds=1")->Load({1, 1001, 1002}, 1);
  EXPECT_THAT(batch.ids, testing::ElementsAre("1"));
  EXPECT_THAT(batch.faults,
              testing::ElementsAre(HasSubstr("gone.wav"),
                                   HasSubstr("asr-segment, or raise --max-utterance-seconds")));
}

TEST_F(CorpusTest, ALargeCorpusIsNotOpenedByDefault) {
  WriteManyUtterances(100001);
  EXPECT_TRUE(Durations(Source()).is_estimate[1]);
}

TEST(Freeze, LeavesTheGradientsOfAllElseAsTheyWere) {
  const Batch batch = NoiseBatch({{60, {3, 4}}, {41, {5}}});
  const auto gradients = [&](const StepRig &rig, const std::string &freeze) {
    TrainOptions options = rig.options;
    options.freeze = freeze;
    const Network network(CpuDevice(), rig.network.config,
                          FrozenParts(options).Apply(FreshParameters(1)));
    ComputeGradients(network, batch, rig.options, 1).Await();
    std::map<std::string, std::vector<float>> by_name;
    for (const auto &[name, tensor] : network.TrainedParameters())
      by_name[name] = tensor.Grad().Sum().ToHost();
    return by_name;
  };
  for (const std::string encoder : {"zipformer", "causal", "conformer"}) {
    StepRig rig(CpuDevice());
    rig.network.config.architecture.causal = encoder == "causal";
    if (encoder == "conformer") {
      rig.network.config.architecture.encoder = encoder;
      rig.network.config.architecture.Of<ConformerConfig>() = {{2, 2},          1, 8, 8, 2, 3,
                                                               NormKind::kBatch};
    }
    const auto all = gradients(rig, "");
    // With all but one name frozen, each op is at some time the first that needs a gradient.
    std::set<std::string> tried;
    for (const auto &[name, expected] : all) {
      const std::size_t layer = name.find("layers.");
      if (!tried.insert(layer == std::string::npos ? name : name.substr(layer + 9)).second)
        continue;
      std::vector<std::string> others;
      for (const auto &[other, unused] : all) {
        if (other != name) others.push_back(other);
      }
      const auto alone = gradients(rig, Join(others, ","));
      ASSERT_EQ(alone.size(), 1);
      EXPECT_TRUE(alone.at(name) == expected) << name;
    }
    const auto some = gradients(rig, "*.weight, decoder");
    EXPECT_EQ(some.count("joiner.output_linear.weight"), 0);
    for (const auto &[name, gradient] : some) EXPECT_TRUE(gradient == all.at(name)) << name;
  }
}

}  // namespace
}  // namespace jebena
