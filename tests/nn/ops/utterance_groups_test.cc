#include "nn/ops/utterance_groups.h"

#include <gmock/gmock.h>

#include "nn/ops/conv2d.h"
#include "nn/ops/masks.h"
#include "nn/ops/residual.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST(UtteranceGroups, GiveTheResultAndGradientsOfTheWholeBatch) {
  Device &device = CpuDevice();
  const std::vector<Index> lengths{2, 30, 9, 0, 11, 7, 15};
  const Context context{
      true, 0, 0, RandomKey(1), Tensor::FromHost<Index>(device, {7}, {9, 8, 7, 6, 5, 4, 3}), {}};
  constexpr Conv2dStrides kStrides{2, 1};
  std::vector<Index> group_sizes;
  const auto run = [&](Index max_frames) {
    const Tensor x = RandomFrames(device, lengths, {5, 2}, 1).WithGradient(),
                 weight = RandomTensor(device, {4, 2, 3, 3}, 2).WithGradient();
    group_sizes.clear();
    Tape tape;
    const Tensor y = InUtteranceGroups(
        x, context, max_frames, [&](Index length) { return kStrides.OutputFrames(length); },
        [&](const Tensor &part, const Context &own) {
          group_sizes.push_back(part.GetLayout().NumUtterances());
          const Tensor image = Conv2d(part, weight, RandomTensor(device, {4}, 3), kStrides);
          return AddBranch(image, image, DrawUtteranceMask(own, 1, 0.5));
        });
    x.Grad().Add(RandomFrames(device, lengths, {5, 2}, 4));  // Another use of x.
    y.Grad().Add(RandomFrames(device, {0, 14, 4, 0, 5, 3, 7}, {3, 4}, 5));
    tape.Backward();
    EXPECT_EQ(y.GetLayout().Length(1), 14);
    return std::vector{y.ToHost(), x.Grad().Take().ToHost(), weight.Grad().Take().ToHost()};
  };
  const auto whole = run(74);
  EXPECT_THAT(group_sizes, testing::ElementsAre(7));
  const auto grouped = run(20);
  EXPECT_THAT(group_sizes, testing::ElementsAre(1, 1, 3, 1, 1));
  EXPECT_EQ(grouped[0], whole[0]);
  EXPECT_EQ(grouped[1], whole[1]);
  EXPECT_TRUE(AllNearRelative(grouped[2], whole[2], 1e-6));
}

}  // namespace
}  // namespace jebena
