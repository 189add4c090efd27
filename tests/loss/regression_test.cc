#include "loss/regression_loss.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST_ON_EACH_DEVICE(RegressionLoss, SumsEachFramesMeanSquaredErrorWhereThereIsATarget) {
  const Layout layout(device, {2, 0, 1});
  const Tensor predicted = Tensor::Activations(device, {3, 2}, {1, 2, 5, 5, 0, -1}, layout);
  const Tensor targets = Tensor::FromHost<float>(device, {3, 2}, {0, 4, 0, 0, 3, 0}, layout);
  EXPECT_TRUE(AllNear(RegressionLoss(predicted, targets).ToHost(), {2.5, 0, 5}, 1e-6));
}

TEST_OF_GRADIENTS(Gradients, RegressionLoss) {
  constexpr Index kDim = 19;
  std::vector<float> values(6 * kDim);
  for (Index i = kDim; i < Size(values); ++i) values[i] = static_cast<float>(i % 7 - 3) / 2;
  ExpectGradientsMatchFiniteDifferences(
      [&](const std::vector<Tensor> &in) {
        return RegressionLoss(in[0], Tensor::FromHost(in[0].GetDevice(), {6, kDim}, values));
      },
      {RandomFrames(device, {5, 0, 1}, {kDim}, 1)});
}

}  // namespace
}  // namespace jebena
