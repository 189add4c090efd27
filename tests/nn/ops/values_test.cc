// What the encoder's reference vectors do not show: the training-only ops, and wide or odd shapes.

#include <gmock/gmock.h>

#include <algorithm>

#include "nn/ops/activations.h"
#include "nn/ops/attend.h"
#include "nn/ops/conv2d.h"
#include "nn/ops/depthwise_conv.h"
#include "nn/ops/linear.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"
#include "support/run_tool.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using testing::ElementsAre;

Tensor Values(Device &device, const Shape &shape, const std::vector<float> &values,
              const std::vector<Index> &lengths = {}) {
  return Tensor::FromHost(device, shape, values,
                          lengths.empty() ? Layout() : Layout(device, lengths));
}

Context TrainingOn(Device &device, Index first_id, Index count) {
  std::vector<Index> ids(count);
  for (Index i = 0; i < count; ++i) ids[i] = first_id + i;
  return {true, 0, 0.25f, RandomKey(5), Tensor::FromHost(device, {count}, ids), {}};
}

double ShareOf(const std::vector<float> &values, float value) {
  return static_cast<double>(std::count(values.begin(), values.end(), value)) /
         static_cast<double>(values.size());
}

TEST_ON_EACH_DEVICE(DepthwiseConv, UtterancesDoNotHearTheirNeighbours) {
  const Tensor x = Values(device, {6, 1}, {1, 2, 3, 10, 100, 200}, {3, 1, 2});
  EXPECT_THAT(
      DepthwiseConv(x, Values(device, {1, 1, 3}, {1, 1, 2}), Values(device, {1}, {0})).ToHost(),
      ElementsAre(5, 9, 5, 10, 500, 300));
}

TEST_ON_EACH_DEVICE(Swish, FusedDropoutIsThatOfTheTwoOps) {
  const ElementDropout dropout(TrainingOn(device, 7, 2), 1, 0.5f);
  const auto run = [&](bool fuses) {
    const Tensor x = RandomFrames(device, {3, 2}, {300}, 1).WithGradient();
    Tape tape;
    const Tensor y = fuses ? Swish(x, dropout) : Dropout(Swish(x), dropout);
    y.Grad().Add(RandomFrames(device, {3, 2}, {300}, 2));
    tape.Backward();
    return std::pair{y.ToHost(), x.Grad().Sum().ToHost()};
  };
  const auto [values, gradient] = run(true);
  EXPECT_NEAR(std::count(values.begin(), values.end(), 0.0f), 750, 80);
  EXPECT_TRUE(AllNear(values, run(false).first, 1e-6));
  EXPECT_TRUE(AllNear(gradient, run(false).second, 1e-6));
}

TEST_ON_EACH_DEVICE(Conv2d, MatchesThePlainSumsAtEveryStripWidth) {
  constexpr Index kBins = 17, kIn = 21, kOut = 59;  // 59 and 3 x 21 are 32 + 16 + 8 and a rest.
  const Tensor x = RandomFrames(device, {5}, {kBins, kIn}, 1).WithGradient(),
               bias = RandomTensor(device, {kOut}, 3);
  const Tensor weight = RandomTensor(device, {kOut, kIn, 3, 3}, 2).WithGradient();
  const Tensor dy = RandomFrames(device, {2}, {8, kOut}, 4);
  Tape tape;
  const Tensor y = Conv2d(x, weight, bias, {2, 2});
  y.Grad().Add(dy);
  tape.Backward();

  const std::vector<float> xs = x.ToHost(), ws = weight.ToHost(), bs = bias.ToHost(),
                           gs = dy.ToHost();
  std::vector<float> ys(gs.size()), dxs(xs.size()), dws(ws.size());
  for (Index at = 0; at < Size(ys); ++at) {
    const Index o = at % kOut, f = at / kOut % 8, t = at / kOut / 8;
    ys[at] = bs[o];
    for (Index k = 0; k < 9 * kIn; ++k) {
      const Index from = ((2 * t + k % 9 / 3) * kBins + 2 * f + k % 3) * kIn + k / 9,
                  tap = 9 * kIn * o + k;
      ys[at] += xs[from] * ws[tap];
      dxs[from] += gs[at] * ws[tap];
      dws[tap] += gs[at] * xs[from];
    }
  }
  EXPECT_TRUE(AllNearRelative(y.ToHost(), ys, 1e-5));
  EXPECT_TRUE(AllNearRelative(x.Grad().Take().ToHost(), dxs, 1e-5));
  EXPECT_TRUE(AllNearRelative(weight.Grad().Take().ToHost(), dws, 1e-5));
}

TEST_ON_EACH_DEVICE(FeaturesToImage, MakesDeltasChannels) {
  const Tensor image = FeaturesToImage(Values(device, {1, 6}, {1, 2, 3, 10, 20, 30}, {1}), 2);
  EXPECT_THAT(image.GetShape(), ElementsAre(1, 5, 2));
  EXPECT_THAT(image.ToHost(), ElementsAre(0, 0, 1, 10, 2, 20, 3, 30, 0, 0));
}

TEST_ON_EACH_DEVICE(Residuals, ASkippedUtteranceKeepsItsInput) {
  const Tensor x = Values(device, {2, 1}, {1, 2}, {1, 1}),
               y = Values(device, {2, 1}, {10, 20}, {1, 1});
  const Tensor keep = Values(device, {2, 1}, {0, 1});
  EXPECT_THAT(AddBranch(x, y, keep).ToHost(), ElementsAre(1, 22));
  EXPECT_THAT(Bypass(x, y, Values(device, {1}, {0.5f}), keep).ToHost(), ElementsAre(1, 11));
}

TEST_ON_EACH_DEVICE(Attention, FlatteningSpreadsOverNonZeroWeights) {
  // Keys 0 and 1 score 0 and 1, and key 2 so low that its weight is exactly 0.
  const Tensor projection = Values(device, {3, 2}, {1, 0, 1, 1, 1, -500}, {3});
  const AttentionLayout layout(projection.GetLayout(), projection.GetLayout());
  const AttentionWeights flat =
      FlattenFirstHead(ComputeAttentionWeights(projection, {}, {}, layout, {1, 1, 0}));
  EXPECT_THAT(Attend(flat, Values(device, {3, 1}, {2, 4, 100}, {3}), 1).ToHost(),
              ElementsAre(3, 3, 3));
}

TEST_ON_EACH_DEVICE(Masks, HaveTheirProbabilitiesAndScales) {
  const Context context = TrainingOn(device, 0, 4000);
  const std::vector<float> skips = DrawUtteranceMask(context, 1, 0.2, 3).ToHost();
  EXPECT_NEAR(ShareOf(skips, 0), 0.2, 0.03);
  EXPECT_NEAR(ShareOf(skips, 1), 0.8, 0.03);
  for (Index i = 0; i < Size(skips); ++i) ASSERT_EQ(skips[i], skips[i - i % 3]);
  EXPECT_NEAR(ShareOf(DrawDropoutMask(context, 1, 10).ToHost(), 1 / 0.75f), 0.75, 0.01);

  const std::vector<float> nested = DrawFeatureMask(context, 1, 3, 1).ToHost();
  double kept[3] = {};
  for (Index i = 0; i < Size(nested); ++i) kept[i % 3] += nested[i] / 4000.0;
  EXPECT_NEAR(kept[0], 1, 1e-9);
  EXPECT_NEAR(kept[1], 0.875, 0.02);
  EXPECT_NEAR(kept[2], 0.875 * 0.875, 0.02);

  const Tensor ones = Tensor::Pack(device, {Matrix(400, 50, 1)}, 50);
  EXPECT_NEAR(ShareOf(Dropout(ones, TrainingOn(device, 0, 1), 1, 0.5f).ToHost(), 2), 0.5, 0.02);
  EXPECT_FALSE(DrawUtteranceMask({}, 1, 0.2) || DrawDropoutMask({}, 1, 3) ||
               DrawFeatureMask({}, 1, 3, 1));
}

TEST_ON_EACH_DEVICE(Masks, FollowTheUtteranceNotItsPlace) {
  const Context pair = TrainingOn(device, 7, 2), second = TrainingOn(device, 8, 1);
  const std::vector<float> both = DrawDropoutMask(pair, 1, 64).ToHost(),
                           alone = DrawDropoutMask(second, 1, 64).ToHost();
  EXPECT_EQ(std::vector(both.begin() + 64, both.end()), alone);
  EXPECT_NE(std::vector(both.begin(), both.begin() + 64), alone);
  EXPECT_NE(DrawDropoutMask(second, 2, 64).ToHost(), alone);
  const Matrix ones(9, 8, 1);
  EXPECT_EQ(
      Dropout(Tensor::Pack(device, {Matrix(4, 8), ones}, 8), pair, 1, 0.5f).Unpack()[1].Values(),
      Dropout(Tensor::Pack(device, {ones}, 8), second, 1, 0.5f).ToHost());
}

TEST(Schedule, InterpolatesAndRefusesNonsense) {
  const Schedule schedule = Schedule::ParseProbability("100:1, 200:0.5,400:0", "p");
  EXPECT_EQ(schedule.At(0), 1);
  EXPECT_EQ(schedule.At(150), 0.75f);
  EXPECT_EQ(schedule.At(300), 0.25f);
  EXPECT_EQ(schedule.At(1e9), 0);
  EXPECT_EQ(Schedule::ParseProbability("0.5", "p").At(7), 0.5f);
  for (const char *text : {"", "2", "x", "nan", "5:0.1,5:0.2", "0.1,0.2", "1:2:0", "0:0.1,"})
    EXPECT_THAT(ErrorFrom([&] { Schedule::ParseProbability(text, "p"); }),
                testing::HasSubstr("--p must be"))
        << text;
}

}  // namespace
}  // namespace jebena
