#include "model/zipformer/ops/linear_of_swoosh.h"
#include "nn/layers/linear_of_image.h"

#include "device/linear_product.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// The same layer twice: with its weight as floats, and packed. Every weight is exact in bf16.
std::pair<LinearLayer, LinearLayer> StoredAndPacked(
    Index num_outputs, Index num_inputs, const std::function<float(Index, Index)> &weight) {
  const ParameterSource source = FreshParameters(1);
  ParameterStore store;
  LinearLayer stored(Scope(CpuDevice(), source, &store), {num_outputs, num_inputs});
  std::vector<float> values(num_outputs * num_inputs);
  for (Index i = 0; i < Size(values); ++i) values[i] = weight(i / num_inputs, i % num_inputs);
  stored.weight.Upload(values);
  LinearLayer packed = stored;
  packed.weight =
      Tensor::Constant(CpuDevice(), stored.weight.GetShape(),
                       PackedWeight{Bfloat16Matrix::Round(values.data(), num_outputs, num_inputs)});
  return {stored, packed};
}

TEST(FusedLinear, TheCoarseSwooshIsWithinItsBound) {
  OnCpu([](Device &device) {
    auto [stored, packed] = StoredAndPacked(37, 37, [](Index i, Index j) { return i == j; });
    stored.bias = packed.bias = {};
    const Tensor x = RandomFrames(device, {200, 0, 31}, {37}, 1, /*deviation=*/8);
    for (const SwooshShape &shape : {kSwooshL, kSwooshR}) {
      const std::vector<float> exact = LinearOfSwoosh(stored, shape, x).ToHost(),
                               coarse = LinearOfSwoosh(packed, shape, x).ToHost();
      EXPECT_EQ(exact, Swoosh(shape, x).ToHost());
      for (Index i = 0; i < Size(exact); ++i)  // Rounding to bf16 adds up to 2^-8 of a value.
        ASSERT_NEAR(coarse[i], exact[i], 2e-4 + std::abs(exact[i]) / 256) << i;
    }
  });
}

TEST(FusedLinear, APackedWeightReadsAnImageByChannels) {
  OnCpu([](Device &device) {
    const auto [stored, packed] =
        StoredAndPacked(5, 19 * 10, [](Index i, Index j) { return RandomKey(i).Below(9, j) - 4; });
    const Tensor image = RandomFrames(device, {70, 3}, {19, 10}, 1);
    EXPECT_TRUE(AllNearRelative(LinearOfImage(packed, image).ToHost(),
                                LinearOfImage(stored, image).ToHost(), 5e-3));
  });
}

}  // namespace
}  // namespace jebena
