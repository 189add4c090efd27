#include "audio/channel_mixer.h"

#include <gmock/gmock.h>

#include <functional>

#include "audio/audio_file.h"
#include "support/paths.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

class Mixing : public testing::Test {
 protected:
  using Signal = std::function<float(Index)>;

  Wave Channels(const std::vector<Signal> &signals, Index begin = 0, Index end = 19200) const {
    Wave wave{16000, Matrix(Size(signals), end - begin)};
    for (Index channel = 0; channel < Size(signals); ++channel) {
      for (Index t = begin; t < end; ++t) wave.samples(channel, t - begin) = signals[channel](t);
    }
    return wave;
  }
  std::vector<float> Mixed(const std::vector<Signal> &signals) const {
    return MixChannels(Channels(signals)).samples.Values();
  }
  Signal Speech(float gain, Index delay = 0) const {
    return [=](Index t) { return t < delay ? 0 : gain * speech_.samples(0, t - delay); };
  }

  Wave speech_ = ReadWave(DataPath("fbank/slt-a.wav"));
  Matrix noise_ = RandomFeatures(1, 19200, 1);
};

TEST_F(Mixing, OrdinaryStereoGivesTheMeanToTheBit) {
  const Signal left = [&](Index t) { return Speech(1)(t) + 0.3f; };
  const Signal noise = [&](Index t) { return 0.1f * noise_(0, t) - 0.3f; };
  for (const Signal &right : {Speech(1), Speech(0), Speech(0.3f, 8), Speech(1, 16), noise})
    EXPECT_TRUE(Mixed({left, right}) ==
                Mixed({[&](Index t) { return left(t) / 2 + right(t) / 2; }}));
}

TEST_F(Mixing, ChannelsThatWouldCancelAreAligned) {
  EXPECT_TRUE(Mixed({Speech(1), Speech(-1)}) == Mixed({Speech(1)}));
  EXPECT_TRUE(AllNear(Mixed({Speech(0.8f), Speech(-1)}), Mixed({Speech(0.9f)}), 1e-6));
  EXPECT_TRUE(
      AllNear(Mixed({Speech(1), Speech(-1), Speech(0), Speech(0)}), Mixed({Speech(0.5f)}), 1e-6));
  const Signal noisy = [&](Index t) { return Speech(-1)(t) + 1e-4f * noise_(0, t); };
  EXPECT_TRUE(AllNear(Mixed({Speech(1), noisy}), Mixed({Speech(1)}), 1e-3));
}

TEST_F(Mixing, APartThatCancelsIsFoundHoweverTheBlocksFall) {
  const Signal right = [&](Index t) { return Speech(t >= 6400 && t < 12800 ? -1 : 1)(t); };
  const std::vector<float> whole = Mixed({Speech(1), right});
  for (Index t = 0; t < Size(whole); ++t) {
    const bool is_fading = t >= 6400 && t % 6400 < 80;
    ASSERT_TRUE(is_fading || whole[t] == Speech(1)(t)) << t;
  }
  ChannelMixer mixer;
  std::vector<float> joined;
  for (const auto &[begin, end] : {std::pair(0, 1), {1, 7000}, {7000, 19200}, {19200, 19200}}) {
    const Wave block = mixer.Accept(Channels({Speech(1), right}, begin, end), begin == end);
    joined.insert(joined.end(), block.samples.Values().begin(), block.samples.Values().end());
  }
  EXPECT_TRUE(joined == whole);
}

}  // namespace
}  // namespace jebena
