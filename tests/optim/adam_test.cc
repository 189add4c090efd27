#include "optim/adam.h"

#include <gmock/gmock.h>

#include <cmath>

#include "optim/learning_rate.h"
#include "support/reference.h"
#include "support/run_tool.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST_ON_EACH_DEVICE(Adam, FollowsThePapersFormulas) {
  // The first tensor spans two chunks, and the second never has a gradient.
  const Tensor wide = RandomTensor(device, {2100}, 1).WithGradient();
  const Tensor unused = RandomTensor(device, {3}, 2).WithGradient();
  Adam adam({{"wide", wide}, {"unused", unused}}, {0.9, 0.98, 5, 0.01});
  const auto values = [&] {
    std::vector<float> all = wide.ToHost();
    for (const float value : unused.ToHost()) all.push_back(value);
    return all;
  };
  std::vector<float> expected = values();
  std::vector<double> m(expected.size()), v(expected.size());
  for (int step = 1; step <= 4; ++step) {
    const Tensor gradient = RandomTensor(device, {2100}, 10 + step, step % 2 == 0 ? 1 : 0.05f);
    std::vector<float> g = gradient.ToHost();
    g.resize(expected.size());
    double squares = 0;
    for (const float value : g) squares += value * value;
    const double clip_factor = std::min(1.0, 5 / (std::sqrt(squares) + 1e-6));
    for (Index i = 0; i < Size(g); ++i) {
      const double decayed = clip_factor * g[i] + 0.01 * expected[i];
      m[i] = 0.9 * m[i] + 0.1 * decayed;
      v[i] = 0.98 * v[i] + 0.02 * decayed * decayed;
      expected[i] -= static_cast<float>(0.1 * m[i] / (1 - std::pow(0.9, step)) /
                                        (std::sqrt(v[i] / (1 - std::pow(0.98, step))) + 1e-9));
    }
    wide.Grad().Add(gradient);
    EXPECT_NEAR(adam.Step(0.1).clip_factor, clip_factor, 1e-6);
    EXPECT_TRUE(AllNear(values(), expected, 1e-5)) << "step " << step;
  }
}

TEST(Adam, LeavesOutGradientsThatAreNotFiniteButNotForEver) {
  const Tensor x = Tensor::FromHost<float>(CpuDevice(), {2}, {1, 2}).WithGradient();
  Adam adam({{"x", x}}, {0.9, 0.98, 0, 0});
  const auto step = [&] {
    x.Grad().Add(Tensor::FromHost<float>(CpuDevice(), {2}, {NAN, 1}));
    return adam.Step(0.1);
  };
  for (int i = 1; i < 50; ++i) EXPECT_FALSE(step().finite);
  EXPECT_THAT(x.ToHost(), testing::ElementsAre(1, 2));
  EXPECT_THAT(ErrorFrom(step), testing::HasSubstr("diverged"));
}

TEST(LearningRate, NoamMatchesTheReference) {
  const Reference file("model/conformer.safetensors");
  LearningRateOptions options;
  options.schedule = RateSchedule::kNoam;
  options.warmup_steps = 80000;
  options.base_lr = 5 / std::sqrt(512.0 * 80000);
  const std::vector<Index> steps = file.Ints("noam/step");
  ASSERT_FALSE(steps.empty());
  for (Index i = 0; i < Size(steps); ++i)
    EXPECT_NEAR(LearningRate(options, steps[i], 3, 0.5) / file.Floats("noam/lr")[i], 1, 1e-6);
}

}  // namespace
}  // namespace jebena
