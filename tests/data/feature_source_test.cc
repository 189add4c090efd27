#include "data/feature_source.h"

#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "base/parallel.h"
#include "data/model_input.h"
#include "feat/feature_extractor.h"
#include "io/table.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::AllOf;
using testing::HasSubstr;

FeatureSource OpenSource(const Scratch &scratch, const std::optional<FeatureConfig> &config = {}) {
  return FeatureSource(DataDir::Read(scratch.Path(), Transcripts::kIgnored), config);
}

// Under the ids u0, u1, ...
void StoreFeatures(const Scratch &scratch, const std::vector<Matrix> &utterances) {
  TableWriter<Matrix> writer("ark,scp:" + scratch.Path("f.ark") + "," + scratch.Path("feats.scp"));
  for (Index u = 0; u < Size(utterances); ++u) writer.Write("u" + std::to_string(u), utterances[u]);
  writer.Close();
}

TEST(FeatureSource, CountsTheFramesThatItComputesAtAnySpeed) {
  const Scratch scratch;
  scratch.Write("wav.scp", "flac " + DataPath("audio/speech.flac") + "\nnarrow cat " +
                               DataPath("fbank/kal-d.wav") + " |\ntiny " +
                               scratch.Write("tiny.wav", WavBytes(Tone(440, 10))) +
                               "\nlost no.wav");
  const FeatureSource source = OpenSource(scratch);
  EXPECT_EQ(source.Dim(), 80);
  EXPECT_EQ(source.NumFrames(0), 125);
  for (Index u = 0; u < 3; ++u) {
    for (const double speed : {0.9, 1.0, 1.1})
      EXPECT_EQ(source.Read(u, speed).NumRows(), source.NumFrames(u, speed));
  }
  EXPECT_THAT(ErrorFrom([&] { source.Read(3); }), AllOf(HasSubstr("lost"), HasSubstr("no.wav")));
}

TEST(FeatureSource, CutsSegmentsFromOneRunOfACommand) {
  const Scratch scratch;
  const std::string speech = DataPath("fbank/slt-a.wav");
  scratch.Write("wav.scp", "r echo run >>" + scratch.Path("runs") + "; cat " + speech + " |\n");
  scratch.Write("segments", "a r 0.20003 0.40004\nb r 0.5 -1\nc r 0.5 1.6\nd r 0 5\ne r 0 1 1\n");
  const FeatureSource source = OpenSource(scratch);
  std::vector<Matrix> features(3);
  ParallelFor(3, 1, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u) features[u] = source.Read(u);
  });
  const FeatureExtractor extractor(FeatureConfig::ForTraining());
  const AudioFile file = AudioFile::Open(speech);
  EXPECT_EQ(features[0].Values(), extractor.Compute(file.Read(3200, 6401)).Values());
  EXPECT_EQ(features[1].Values(), extractor.Compute(file.Read(8000)).Values());
  EXPECT_EQ(features[2].Values(), features[1].Values());
  EXPECT_EQ(source.NumFrames(2), features[2].NumRows());
  EXPECT_THAT(ErrorFrom([&] { source.NumFrames(3); }), HasSubstr("lasts only 1.245 s"));
  EXPECT_THAT(ErrorFrom([&] { source.Read(4); }), HasSubstr("no channel 1"));
  EXPECT_EQ(scratch.Read("runs"), "run\n");
}

TEST(FeatureSource, ChecksStoredFeatures) {
  const Scratch scratch;
  StoreFeatures(scratch, {Matrix(), Matrix(5, 3, 1), Matrix(5, 4), Matrix(2, 3, NAN)});
  const FeatureSource source = OpenSource(scratch);
  EXPECT_FALSE(source.Config());
  EXPECT_EQ(source.Read(0).NumCols(), 3);
  EXPECT_EQ(source.NumFrames(1), 5);
  EXPECT_THAT(ErrorFrom([&] { source.Read(2); }), AllOf(HasSubstr("u2"), HasSubstr("4 columns")));
  EXPECT_THAT(ErrorFrom([&] { source.Read(3); }), AllOf(HasSubstr("u3"), HasSubstr("not finite")));

  scratch.Write("feats.conf", "--num-mel-bins=4\n");
  EXPECT_THAT(ErrorFrom([&] { OpenSource(scratch).NumFrames(1); }), HasSubstr("3 columns"));
  EXPECT_THAT(ErrorFrom([&] { OpenSource(scratch, FeatureConfig::ForTraining()); }),
              AllOf(HasSubstr("feats.conf"), HasSubstr("--num-mel-bins=80")));
}

TEST(ModelInput, RemovesTheChosenMeanAndTheGlobalDeviation) {
  const Scratch scratch;
  StoreFeatures(scratch, {Matrix(1, 1, 1), Matrix(1, 1, 5), Matrix(2, 1, 9), Matrix(1, 1, NAN)});
  scratch.Write("utt2spk", "u0 ann\nu1 ann\nu2 bob\nu3 bob\n");
  const auto first_value = [&](const InputTransformOptions &options) {
    return ModelInput(OpenSource(scratch), options).Read(0)(0, 0);
  };
  EXPECT_FLOAT_EQ(first_value({"none"}), 1);
  EXPECT_FLOAT_EQ(first_value({"global", false}), -5);
  EXPECT_FLOAT_EQ(first_value({"global"}), -5 / std::sqrt(11.f));
  EXPECT_FLOAT_EQ(first_value({"speaker", false}), -2);
  EXPECT_FLOAT_EQ(first_value({"speaker"}), -2 / std::sqrt(2.f));
  EXPECT_FLOAT_EQ(first_value({"utterance"}), 0);  // Its deviation is 0, too.
}

TEST(ModelInput, TakesSpeakerMeansFromCmvnScpWhereItHasThem) {
  const Scratch scratch;
  StoreFeatures(scratch, {Matrix(1, 1, 1), Matrix(1, 1, 5), Matrix(1, 1, 9)});
  scratch.Write("utt2spk", "u0 ann\nu1 bob\nu2 bob\n");
  scratch.Write("cmvn.scp", "ann " + scratch.Write("ann.mat", "[ 30 10\n 100 0 ]\n"));
  const auto open = [&] {
    return ModelInput(OpenSource(scratch), InputTransformOptions{"speaker", false});
  };
  EXPECT_FLOAT_EQ(open().Read(0)(0, 0), 1 - 3);
  EXPECT_FLOAT_EQ(open().Read(1)(0, 0), 5 - 7);
  scratch.Write("ann.mat", "[ 30 30 10\n 100 100 0 ]\n");
  EXPECT_THAT(ErrorFrom(open), AllOf(HasSubstr("cmvn.scp:1"), HasSubstr("need 2 x 2")));
}

TEST(ModelInput, AppliesAStoredTransformAndThenDeltas) {
  const Scratch scratch;
  const Matrix features = RandomFeatures(20, 3, 1);
  StoreFeatures(scratch, {features});
  const InputTransform transform{{"speaker", true, 2}, {}, {2, 2, 2}};
  const ModelInput input(OpenSource(scratch), transform);
  EXPECT_EQ(input.Dim(), 9);
  EXPECT_EQ(input.NumBlocks(), 3);
  EXPECT_EQ(input.Read(0).Values(), transform.Apply(features).Values());
  Matrix expected = features;
  SubtractFromRows(Moments(features).Mean(), &expected);
  for (Index i = 0; i < expected.NumElements(); ++i) expected.Data()[i] /= 2;
  EXPECT_EQ(input.Read(0).Values(), AddDeltas(expected, {}).Values());
  EXPECT_THAT(ErrorFrom([&] { transform.Apply(Matrix(1, 4)); }), HasSubstr("4 columns"));
}

}  // namespace
}  // namespace jebena
