#include "recognizer/pieces/cutter.h"

#include <gmock/gmock.h>

#include "support/waves.h"

namespace jebena {
namespace {

using Bounds = std::vector<std::pair<Index, Index>>;

// Log mel energies of a made-up recording, at 100 frames a second.
class Scene {
 public:
  // Steady noise.
  Scene &Hum(Index num_frames, float level = 0) {
    return Add(num_frames, 0.3f, [=](Index) { return level; });
  }
  // Syllables of 0.25 s, with no gaps between them.
  Scene &Speech(Index num_frames, float level = 0) {
    return Add(num_frames, 0.3f, [=](Index t) { return level + (t % 25 < 17 ? 10.f : 4.f); });
  }
  // Syllables that rise only 6 dB above the hum.
  Scene &FaintSpeech(Index num_frames) {
    return Add(num_frames, 0.3f, [](Index t) { return t % 55 < 30 ? 1.4f : 0.f; });
  }
  Scene &Zeros(Index num_frames) {
    return Add(num_frames, 0, [](Index) { return -16.f; });
  }

  std::vector<Piece> Cut(const Cutter::Options &options, Index block = 1 << 20) const {
    Cutter cutter(find_pauses_, options, kDim);
    std::vector<Piece> pieces;
    for (Index t = 0; t < frames_.End() + block; t += block) {
      const Index begin = std::min(t, frames_.End()), end = std::min(t + block, frames_.End());
      for (Piece &piece : cutter.Accept(frames_.Rows(begin, end), t >= frames_.End()))
        pieces.push_back(std::move(piece));
    }
    return pieces;
  }

  Bounds BoundsOfPieces(const Cutter::Options &options, Index block = 1 << 20) const {
    Bounds bounds;
    for (const Piece &piece : Cut(options, block)) {
      if (piece.frames.Length() > 0) bounds.emplace_back(piece.frames.begin, piece.frames.end);
    }
    return bounds;
  }

  Index NumFrames() const { return frames_.End(); }

 private:
  static constexpr Index kDim = 80;

  template <class Level>
  Scene &Add(Index num_frames, float deviation, const Level &level) {
    Matrix rows = RandomFeatures(num_frames, kDim, static_cast<int>(frames_.End()));
    for (Index i = 0; i < rows.NumElements(); ++i)
      rows.Data()[i] = deviation * rows.Data()[i] + level(i / kDim);
    frames_.Append(rows);
    return *this;
  }

  PauseFinder find_pauses_{FeatureConfig::ForTraining()};
  FrameQueue frames_{kDim};
};

auto IsPiece(Index begin, Index end) {
  const auto near = [](Index frame) {
    return testing::AllOf(testing::Ge(frame - 5), testing::Le(frame + 5));
  };
  return testing::Pair(near(begin), near(end));
}

TEST(Cutter, AnUtteranceStaysWhole) {
  Scene scene;
  scene.Hum(60).Speech(300).Hum(70).Speech(300).Hum(50);
  EXPECT_EQ(scene.BoundsOfPieces({6}), (Bounds{{0, 780}}));
  EXPECT_EQ(scene.Speech(5000).BoundsOfPieces({0}), (Bounds{{0, 5780}}));
}

TEST(Cutter, LongPausesAreLeftOutButForAMarginOfSound) {
  for (const float level : {-8.f, 0.f, 8.f}) {
    Scene scene;
    scene.Hum(3000, level).Speech(300, level).Hum(400, level).Speech(200, level).Hum(2000, level);
    EXPECT_THAT(scene.BoundsOfPieces({6}),
                testing::ElementsAre(IsPiece(2980, 3320), IsPiece(3680, 3920)));
  }
  EXPECT_THAT(Scene().Zeros(500).Speech(300).Zeros(200).BoundsOfPieces({6}),
              testing::ElementsAre(IsPiece(500, 800)));
}

TEST(Cutter, AQuietSpeakerAfterALoudOneIsKept) {
  EXPECT_THAT(Scene().Speech(300, 12).Hum(200).Speech(500).Hum(200).BoundsOfPieces({6}),
              testing::ElementsAre(IsPiece(0, 320), IsPiece(480, 1020)));
}

TEST(Cutter, SpeechThatIsHardlyLouderThanTheNoiseIsKept) {
  const Bounds bounds = Scene().Hum(1000).FaintSpeech(415).Hum(1000).BoundsOfPieces({6});
  ASSERT_EQ(Size(bounds), 1);
  EXPECT_THAT(bounds[0].first, testing::AllOf(testing::Gt(950), testing::Lt(1000)));
  EXPECT_THAT(bounds[0].second, testing::AllOf(testing::Gt(1415), testing::Lt(1465)));
}

TEST(Cutter, ASentenceOfAGrammarIsOnlyTrimmed) {
  Scene scene;
  scene.Hum(200).Speech(100).Hum(200).Speech(100).Hum(200);
  EXPECT_EQ(Size(scene.BoundsOfPieces({6})), 2);
  EXPECT_THAT(scene.BoundsOfPieces({6, /*keeps_sentences=*/true}),
              testing::ElementsAre(IsPiece(180, 620)));
}

TEST(Cutter, WithoutPausesPiecesOverlap) {
  const std::vector<Piece> pieces = Scene().Speech(5000).Cut({6});
  Index next = 0;
  for (const Piece &piece : pieces) {
    EXPECT_EQ(piece.frames.begin, next);
    EXPECT_EQ(piece.num_shared > 0, !piece.is_last);
    next = piece.frames.end - piece.num_shared;
  }
  EXPECT_EQ(next, 5000);
}

TEST(Cutter, SilenceAndNothingGiveOneEmptyPiece) {
  for (const Scene &scene : {Scene(), Scene().Zeros(4000), Scene().Hum(4000)}) {
    const std::vector<Piece> pieces = scene.Cut({6});
    ASSERT_EQ(Size(pieces), 1);
    EXPECT_TRUE(pieces[0].is_last);
    EXPECT_EQ(pieces[0].frames.Length(), 0);
  }
}

TEST(Cutter, KeepsAllSpeechInBoundedPiecesHoweverItIsFed) {
  for (int seed = 0; seed < 12; ++seed) {
    const RandomKey key(seed);
    Scene scene;
    Bounds speech;
    for (Index i = 0; i < 10; ++i) {
      const auto length = [&](Index draw, double most) {
        return static_cast<Index>(std::pow(most, key.Uniform(3 * i + draw)));
      };
      (key.Uniform(3 * i) < 0.3 ? scene.Zeros(length(1, 900)) : scene.Hum(length(1, 900)));
      const Index begin = scene.NumFrames();
      speech.emplace_back(begin, scene.Speech(25 + 25 * length(2, 60)).NumFrames() - 8);
    }
    const Cutter::Options options{1.0 + seed};
    const Bounds bounds = scene.BoundsOfPieces(options);
    std::vector<bool> is_kept(scene.NumFrames());
    for (const auto &[begin, end] : bounds) {
      EXPECT_LE(end - begin, 150 * options.piece_seconds + 20) << seed;
      std::fill(is_kept.begin() + begin, is_kept.begin() + end, true);
    }
    for (const auto &[begin, end] : speech)
      EXPECT_EQ(std::count(is_kept.begin() + begin, is_kept.begin() + end, false), 0) << seed;
    for (const Index block : {1, 777}) EXPECT_EQ(scene.BoundsOfPieces(options, block), bounds);
  }
}

}  // namespace
}  // namespace jebena
