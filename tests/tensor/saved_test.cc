#include "tensor/saved.h"

#include <gmock/gmock.h>

#include "device/slab.h"
#include "nn/ops/activations.h"
#include "nn/ops/linear.h"
#include "nn/ops/masks.h"
#include "nn/ops/shape_ops.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// An op that does nothing. Each op shrinks the saved tensors that have become idle.
void RecordAnOp() {
  Tape::Record([] {});
}

TEST(Saved, ATensorNarrowsOnceForAllWhenNothingElseHoldsIt) {
  for (const ElementType type : {ElementType::kFloat32, ElementType::kBfloat16}) {
    Device &device = CpuDevice(type);
    const Layout layout(device, {3, 5});
    const Index before = device.Memory().BytesInUse();
    const Tape tape;
    Tensor x = Tensor::FromHost(device, {8, 4, 32}, std::vector<float>(1024, 1.005f), layout);
    const Saved image(x), rows(x.Alias({8, 128}));
    RecordAnOp();
    EXPECT_EQ(device.Memory().BytesInUse() - before, 4096);
    EXPECT_EQ(image.Values().Data(), x.Data());

    x = {};
    RecordAnOp();
    EXPECT_EQ(device.Memory().BytesInUse() - before, 1024 * ElementSize(type));
    EXPECT_EQ(rows.AsStored().Type(), type);
    EXPECT_EQ(rows.Values().GetShape(), Shape({8, 128}));
    EXPECT_EQ(image.Values().GetShape(), Shape({8, 4, 32}));
    EXPECT_EQ(image.Values().Data(), rows.Values().Data());
    EXPECT_EQ(rows.Values().GetLayout().Length(1), 5);
    EXPECT_THAT(rows.Values().ToHost(),
                testing::Each(type == ElementType::kFloat32 ? 1.005f : 1 + 1.0f / 128));
  }
}

TEST_ON_EACH_DEVICE(Saved, RecomputedTensorsAreKeptOnlyByAGpuAndGiveTheSameGradients) {
  Context context{true, 0, 0, RandomKey(1), Tensor::FromHost<Index>(device, {2}, {7, 8}), {}};
  const auto run = [&](bool recomputes, Index *bytes_kept) {
    const Tensor x = RandomFrames(device, {30, 20}, {16}, 1).WithGradient(),
                 expand = RandomTensor(device, {256, 16}, 2).WithGradient(),
                 contract = RandomTensor(device, {8, 256}, 3).WithGradient();
    const auto widen = [=](const Tensor &in) {
      return Dropout(Linear(in, expand), context, 1, 0.5f);
    };
    const Index before = device.Memory().BytesInUse();
    Tape tape;
    Tensor hidden = recomputes ? Recompute(x, widen) : widen(x), active = SwooshR(hidden);
    if (recomputes) hidden = {};
    const Tensor y = Linear(active, contract);
    if (recomputes) active = {};
    RecordAnOp();
    *bytes_kept = device.Memory().BytesInUse() - before;
    y.Grad().Add(RandomFrames(device, {30, 20}, {8}, 4));
    tape.Backward();
    return std::vector{x.Grad().Sum().ToHost(), expand.Grad().Sum().ToHost(),
                       contract.Grad().Sum().ToHost()};
  };
  Index with = 0, without = 0;
  EXPECT_EQ(run(true, &with), run(false, &without));
  EXPECT_EQ(without - with, device.IsGpu() ? 0 : 2 * 50 * 256 * 4);
}

TEST(Saved, InDecodingAnActivationOverwritesOnlyWhatNothingElseHolds) {
  Tensor x = Tensor::FromHost<float>(CpuDevice(), {1, 2}, {-1, 2});
  const float *place = x.Data();
  EXPECT_THAT(Relu(x).ToHost(), testing::ElementsAre(0, 2));
  EXPECT_THAT(Relu(Reshape(x, {2, 1})).ToHost(), testing::ElementsAre(0, 2));
  EXPECT_THAT(x.ToHost(), testing::ElementsAre(-1, 2));
  const Tensor y = Relu(std::move(x));
  EXPECT_EQ(y.Data(), place);
  EXPECT_THAT(y.ToHost(), testing::ElementsAre(0, 2));
}

}  // namespace
}  // namespace jebena
