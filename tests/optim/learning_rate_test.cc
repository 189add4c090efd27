#include "optim/learning_rate.h"

#include <gtest/gtest.h>

#include "support/reference.h"

namespace jebena {
namespace {

TEST(LearningRate, MatchesTheReference) {
  const Reference reference("optimizer/optimizer.safetensors");
  for (const auto &[name, start] :
       {std::pair{"eden/lr_recipe", 0.1}, {"eden/lr_start_half", 0.5}}) {
    LearningRateOptions options;
    options.warmup_start = start;
    const std::vector<float> expected = reference.Floats(name);
    Index i = 0;
    for (const Index step : reference.Ints("eden/batch")) {
      for (const Index epoch : reference.Ints("eden/epoch"))
        EXPECT_NEAR(LearningRate(options, step, epoch, 1) / expected[i++], 1, 5e-6);
    }
  }
}

TEST(LearningRate, DecaysLinearlyAtTheEnd) {
  LearningRateOptions options;
  options.warmup_steps = 0;
  options.decay_from = 0.6;
  for (const auto &[progress, factor] :
       {std::pair{0.0, 1.0}, {0.6, 1}, {0.8, 0.51}, {1, 0.02}, {1.5, 0.02}})
    EXPECT_NEAR(LearningRate(options, 0, 0, progress), options.base_lr * factor, 1e-12);
  options.decay_from = 2;
  EXPECT_THROW(options.Validate(), Error);
}

}  // namespace
}  // namespace jebena
