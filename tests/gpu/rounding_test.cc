#include <cmath>

#include "loss/ctc_loss.h"
#include "loss/transducer_loss.h"
#include "support/full_transducer_loss.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// A probability of 0.999 is 1 in bfloat16, yet the gradient of its token must be -0.001.
TEST_ON_EACH_GPU(Losses, KeepTheGradientOfANearlyCertainLabel) {
  const float expected = -2 / (2 + std::exp(7.5f));
  const Labels labels(device, {{2}});
  const Layout frames(device, {1});
  const auto gradient_of = [&](const Tensor &logits, const auto &loss_of) {
    Tape tape;
    loss_of(logits).Grad().Sum().Upload(std::vector{1.0f});
    tape.Backward();
    return logits.Grad().Take().ToHost()[2];
  };
  EXPECT_NEAR(gradient_of(Tensor::Activations(device, {1, 3}, {0, 0, 7.5f}, frames).WithGradient(),
                          [&](const Tensor &logits) { return CtcLoss(logits, labels); }),
              expected, -0.01 * expected);
  EXPECT_NEAR(gradient_of(Tensor::Activations(device, {2, 3}, {0, 0, 7.5f, 0, 0, 0}).WithGradient(),
                          [&](const Tensor &logits) {
                            return FullTransducerLoss(logits, frames, labels, {});
                          }),
              expected, -0.01 * expected);
}

}  // namespace
}  // namespace jebena
