#include "train/divergence.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/strings.h"
#include "support/devices.h"
#include "support/step_rig.h"
#include "tensor/tape.h"
#include "train/evaluation.h"

namespace jebena {
namespace {

void FillParameters(const Network &network, const std::string &prefix, float value) {
  for (const auto &[name, tensor] : network.store.parameters)
    if (StartsWith(name, prefix)) tensor.Upload(std::vector<float>(tensor.NumElements(), value));
}

std::string FirstFailure(const StepRig &rig) {
  return FindFirstFailure(rig.network, {NoiseBatch({{30, {3, 4}}})}, rig.options, 1, nullptr);
}

TEST_ON_EACH_DEVICE(FindFirstFailure, NamesTheEarliestLayer) {
  const StepRig rig(device);
  FillParameters(rig.network, "joiner.output_linear.bias", HUGE_VALF);
  FillParameters(rig.network, "encoder.encoders.0.layers.0.feed_forward2.out_proj.weight", NAN);
  EXPECT_THAT(
      FirstFailure(rig),
      testing::HasSubstr("output of encoder.encoders.0.layers.0.feed_forward2.out_proj "
                         "(Linear); that of encoder.encoders.0.layers.0.feed_forward2.in_proj"));
}

TEST(FindFirstFailure, FindsNothingInASoundStepAndFollowsReshapedWeightsAndGradients) {
  const StepRig rig(CpuDevice(), "--batch-count-start=50000");
  EXPECT_EQ(FirstFailure(rig), "");
  FillParameters(rig.network, "encoder.encoders.0.layers.0.self_attn2.in_proj", 0);
  FillParameters(rig.network, "encoder.encoders.0.layers.0.self_attn2.out_proj.weight", 1e36f);
  // The output stays in range, and the gradient overflows on its way back to the attention.
  EXPECT_THAT(FirstFailure(rig),
              testing::HasSubstr("gradient that reaches encoder.encoders.0.layers.0."
                                 "self_attn_weights.linear_pos (Attend)"));
  FillParameters(rig.network, "encoder_embed.out.weight", NAN);
  EXPECT_THAT(FirstFailure(rig), testing::HasSubstr("output of encoder_embed.out (Linear)"));
}

TEST_ON_EACH_DEVICE(PendingLosses, AnInfiniteLossMakesTheGradientNonFiniteUnlessItIsLeftOut) {
  for (const bool counts : {false, true}) {
    const Tensor parameter = Tensor::Zeros(device, {2}).WithGradient();
    PendingLosses losses({true, counts}, 1);
    losses.Add(&Losses::ctc, 1,
               Tensor::FromHost<float>(device, {2}, {1, HUGE_VALF}).WithGradient());
    losses.PropagateNonFinite(parameter.Grad());
    EXPECT_EQ(std::isnan(parameter.Grad().Sum().ToHost()[0]), counts);
  }
}

TEST(DevScore, AdvisesOnBlanksAndOnDeafnessButNotOnAPoorModelThatListens) {
  using Words = std::vector<std::string>;
  const auto draw = [](Index seed) {
    Words words;
    for (Index i = 0; i < 6; ++i) words.push_back(std::to_string(RandomKey(seed).Below(10, i)));
    return words;
  };
  DevScore blank, constant, babbling, poor;
  for (Index u = 0; u < 100; ++u) {
    Words words = draw(u);
    blank.Add(words, u == 0 ? words : Words());
    constant.Add(words, draw(-1));
    babbling.Add(words, draw(1000 + u));
    poor.Add(words, {words[0], "x", "x", words[3], "x"});
  }
  EXPECT_THAT(blank.Advice(), testing::HasSubstr("only blanks: 6 words for the 600"));
  EXPECT_THAT(constant.Advice(), testing::HasSubstr("ignore the audio"));
  EXPECT_THAT(babbling.Advice(), testing::HasSubstr("ignore the audio"));
  EXPECT_EQ(poor.Advice(), "");
}

}  // namespace
}  // namespace jebena
