#include "recognizer/engine/hole_filler.h"

#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "feat/feature_extractor.h"
#include "recognizer/pieces/soft_edges.h"
#include "support/paths.h"
#include "support/recordings.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

class Holes : public testing::Test {
 protected:
  Piece PieceOf(const Wave &wave) const {
    Matrix features = FeatureExtractor(loaded_.FeatureSettings()).Compute(wave);
    constexpr Index kFirst = 1003;
    return {{kFirst, kFirst + features.NumRows()},
            loaded_.GetPauseFinder()(features, kFirst),
            0,
            false,
            std::move(features)};
  }

  Transcript FirstAnswer(const Piece &piece) const {
    return searcher_(
        loaded_.GetModel().network.Encode({loaded_.NetworkInput(piece.features, {})}))[0][0];
  }

  // As if the model had skipped these words.
  static Transcript Without(const Transcript &whole, Span words) {
    Transcript rest;
    for (Index i = 0; i < Size(whole.words); ++i)
      if (!words.Contains(i)) rest.Append(whole, whole.words[i]);
    return rest;
  }

  LoadedModel loaded_{DataPath("digits/pauses-v1.safetensors"), {"", {"cpu"}}};
  Searcher searcher_{loaded_.GetModel(), {}};
  JoinedDigits spoken_{3, 0.7};
};

TEST_F(Holes, AreFilledWhereverTheyLie) {
  const Piece piece = PieceOf(spoken_.wave);
  const Transcript whole = FirstAnswer(piece);
  ASSERT_EQ(whole.Text(), spoken_.Text());
  for (const Span &skipped : {Span{0, 0}, Span{0, 3}, Span{3, 6}, Span{6, 10}, Span{0, 10}}) {
    std::vector<Transcript> transcripts{Without(whole, skipped)};
    EXPECT_TRUE(HoleFiller(loaded_, searcher_, true).Fill(piece, {}, &transcripts).empty());
    ASSERT_EQ(transcripts[0].Text(), spoken_.Text()) << skipped.begin << " to " << skipped.end;
    for (Index i = 0; i < Size(whole.words); ++i)
      EXPECT_NEAR(transcripts[0].hypothesis.frames[transcripts[0].words[i].first_token],
                  whole.hypothesis.frames[whole.words[i].first_token], 5);
  }
}

TEST(Patches, LoseTheWordsThatTheirNeighboursHaveButKeepWhatWasSaidAgain) {
  const auto at = [](const std::vector<std::pair<std::string, Index>> &words) {
    Transcript result;
    for (const auto &[text, frame] : words) {
      const Transcript one{{{5}, {frame}, {1}}, {{text, 0, 1}}};
      result.Append(one, one.words[0]);
    }
    return result;
  };
  const Transcript original = at({{"out", 0}, {"of", 10}, {"the", 12}, {"it", 60}, {"was", 63}});
  const auto patched = [&](const Transcript &patch) { return Patched(original, patch, 8).Text(); };
  EXPECT_EQ(patched(at({{"the", 15}, {"wood", 30}, {"it", 58}})), "out of the wood it was");
  EXPECT_EQ(patched(at({{"Of", 15}, {"the", 17}, {"wood", 30}, {"it", 55}, {"was", 58}})),
            "out of the wood it was");
  EXPECT_EQ(patched(at({{"of", 30}, {"the", 32}})), "out of the of the it was");
  EXPECT_EQ(patched(at({{"out", 15}, {"of", 25}, {"the", 27}})), "out of the out of the it was");
}

TEST(HolesOfParakeet, AListIsReplacedWhole) {
  // The random model is made sure enough of its words to be believed.
  const Model model = Model::Load(DataPath("parakeet/model-v2.safetensors"), CpuDevice());
  const LinearLayer &output = model.network.transducer->output;
  for (const Tensor &tensor : {output.weight, output.bias}) {
    std::vector<float> values = tensor.ToHost();
    for (float &value : values) value *= 4;
    tensor.Upload(values);
  }
  const Scratch scratch;
  model.Save(scratch.Path("model"));
  const LoadedModel loaded(scratch.Path("model"), {"", {"cpu"}});
  const Matrix features =
      FeatureExtractor(loaded.FeatureSettings()).Compute(ReadWave(DataPath("digits/c.wav")));
  SearchOptions options;
  options.nbest = 3;
  const Searcher lister(loaded.GetModel(), options);
  std::vector<Transcript> transcripts(1);
  HoleFiller(loaded, lister, true)
      .Fill({{0, features.NumRows()}, {}, 0, false, features}, {}, &transcripts);
  ASSERT_EQ(Size(transcripts), 3);
  for (const Transcript &transcript : transcripts) {
    EXPECT_THAT(transcript.hypothesis.frames,
                testing::AllOf(testing::Not(testing::IsEmpty()),
                               testing::Each(testing::Lt(features.NumRows() / 8))));
  }
}

TEST_F(Holes, AreOnlyReportedWithoutRetries) {
  const Piece piece = PieceOf(spoken_.wave);
  std::vector<Transcript> transcripts{Without(FirstAnswer(piece), {3, 6})};
  const std::vector<Span> holes =
      HoleFiller(loaded_, searcher_, false).Fill(piece, {}, &transcripts);
  EXPECT_EQ(Size(transcripts[0].words), 7);
  ASSERT_EQ(Size(holes), 1);
  // The faint end of the word before may be part of it.
  const auto seconds = [&](Index frame) {
    return static_cast<double>(frame - piece.frames.begin) / 100;
  };
  EXPECT_GT(seconds(holes[0].begin), spoken_.clips[0].end - 0.4);
  EXPECT_LT(seconds(holes[0].begin), spoken_.clips[1].start + 0.4);
  EXPECT_GT(seconds(holes[0].end), spoken_.clips[1].end - 0.6);  // A clip ends in silence.
  EXPECT_LT(seconds(holes[0].end), spoken_.clips[1].end);
}

TEST_F(Holes, PulsingNoiseIsNoSpeechAndLosesItsDoubtfulWords) {
  Wave noise{16000, RandomFeatures(1, 64000, 1)};
  for (Index i = 0; i < noise.NumSamples(); ++i)
    noise.samples(0, i) *= i % 4000 < 2000 ? 0.1f : 0.01f;
  const auto words_left = [&](const Wave &wave, float confidence) {
    std::vector<Transcript> transcripts{{{{5}, {20}, {confidence}}, {{"yeah", 0, 1}}}};
    const Index num_holes =
        Size(HoleFiller(loaded_, searcher_, true).Fill(PieceOf(wave), {}, &transcripts));
    EXPECT_EQ(num_holes, 0);
    return transcripts[0].Text();
  };
  EXPECT_EQ(words_left(noise, 0.3f), "");
  EXPECT_EQ(words_left(noise, 0.9f), "yeah");
  EXPECT_THAT(words_left(spoken_.wave, 0.3f), testing::HasSubstr("yeah"));
}

TEST(SoftEdges, MirrorEachEndIntoTheQuietestSound) {
  Matrix features(8, 1);
  const std::vector<float> levels{9, 2, 8, 14, 20, 5, 0, 0};  // The last two are digital silence.
  std::copy(levels.begin(), levels.end(), features.Data());
  EXPECT_THAT(WithSoftEdges(features, {2, 5}, 3, 2).Values(),
              testing::Pointwise(testing::FloatNear(1e-5),
                                 std::vector<float>{2, 6, 6, 8, 14, 20, 14, 6, 2}));
}

}  // namespace
}  // namespace jebena
