// Which calls of cuBLAS and cuBLASLt the products go to, and that each fallback gives the same.

#include <gmock/gmock.h>

#include <cstdlib>

#include "device/device_options.h"
#include "device/rounded_copies.h"
#include "emulator/emulator.h"
#include "nn/layers/relative_attention.h"
#include "nn/ops/attend.h"
#include "nn/ops/linear.h"
#include "support/run_tool.h"
#include "support/tensors.h"

namespace jebena {
namespace {

// Since the emulator's counts were cleared, of the kernels and calls with this in their name.
Index LaunchesOf(const std::string &name) {
  Index count = 0;
  for (const auto &[key, work] : emulator::GetCounts().work)
    if (key.second.find(name) != std::string::npos) count += work.launches;
  return count;
}

// Another device of the same kind.
std::unique_ptr<Device> OpenAvoiding(const Device &like, const char *calls) {
  setenv("JEBENA_CUDA_AVOID", calls, 1);
  const std::shared_ptr<void> unset(nullptr, [](void *) { unsetenv("JEBENA_CUDA_AVOID"); });
  const CudaRequest request{0, like.ActivationType()};
  return IsEmulated(like) ? OpenEmulatedGpu(request) : OpenCudaDevice(request);
}

// A linear layer, and the Zipformer's and the Conformer's attention. 8 divides no head of values,
// and only two of the lengths.
void RaggedLayers(Device &device) {
  const std::vector<Index> lengths{17, 0, 1, 16, 35};
  ExpectGradientsMatchFiniteDifferences(
      [](const std::vector<Tensor> &in) {
        const AttentionLayout layout(in[0].GetLayout(), in[0].GetLayout());
        const Tensor values = Linear(in[0], in[2], in[3]);
        return Attend(ComputeAttentionWeights(in[0], EncodeOffsets(layout, 6, {}, 0), in[1], layout,
                                              {2, 8, 4}),
                      values, 2);
      },
      {RandomFrames(device, lengths, {40}, 1, 0.5f), RandomTensor(device, {8, 6}, 2, 0.5f),
       RandomTensor(device, {24, 40}, 3), RandomTensor(device, {24}, 4)});
  ExpectGradientsMatchFiniteDifferences(
      [](const std::vector<Tensor> &in) {
        const AttentionLayout layout(in[0].GetLayout(), in[0].GetLayout());
        return RelativeAttention(in[0], in[2], in[2], EncodeOffsetsAsSinusoids(layout, 6, {}, 0),
                                 in[1], layout);
      },
      {RandomFrames(device, lengths, {3 * 40}, 1), RandomTensor(device, {40, 6}, 2, 0.5f),
       RandomTensor(device, {2, 20}, 3)});
}

TEST_ON_EACH_GPU(Products, OfRaggedLayersAgreeWithTheCpuThroughEachFallback) {
  for (const std::string avoided : {"", "grouped", "bias", "bias-gradient", "all"}) {
    SCOPED_TRACE(avoided);
    const std::unique_ptr<Device> gpu = OpenAvoiding(device, avoided.c_str());
    emulator::GetCounts() = {};
    ExpectParityWithTheCpu(RaggedLayers, *gpu);
    if (!IsEmulated(device)) continue;
    const auto avoids = [&](const char *call) { return avoided == call || avoided == "all"; };
    EXPECT_EQ(emulator::GetCounts().unpadded_products, 0);
    EXPECT_EQ(LaunchesOf("Grouped"), avoids("grouped") ? 0 : 10);
    EXPECT_EQ(LaunchesOf("TiledProducts"), avoids("grouped") ? 10 : 0);
    EXPECT_EQ(LaunchesOf("StartRows"), avoids("bias") ? 1 : 0);
    EXPECT_EQ(LaunchesOf("cublasLt"), Index{!avoids("bias")} + Index{!avoids("bias-gradient")});
  }
}

TEST(Products, FallBackByThemselvesWhereCublasRefuses) {
  OnEmulatedGpu(
      [](Device &device) {
        emulator::GetSettings().has_epilogues = false;
        emulator::GetSettings().has_grouped_products = false;
        ExpectParityWithTheCpu(RaggedLayers, device);
        EXPECT_EQ(LaunchesOf("cublasLt") + LaunchesOf("Grouped"), 0);
        EXPECT_THAT(ErrorFrom([&] { OpenAvoiding(device, "grouped,lt"); }),
                    testing::ContainsRegex("JEBENA_CUDA_AVOID may list.*lt"));
      },
      ElementType::kBfloat16);
}

TEST(RoundedCopies, OfConstantsLastAndOfParametersEndWithTheirScope) {
  OnEmulatedGpu(
      [](Device &device) {
        const std::vector<float> ones(64, 1);
        const std::shared_ptr<const float> values(ones.data(), [](auto) {});
        const Tensor x = Tensor::Activations(device, {1, 8}, std::vector<float>(8, 1));
        const Tensor constant = Tensor::Constant(device, {8, 8}, values),
                     bias = Tensor::Constant(device, {8}, values),
                     weight = Tensor::FromHost(device, {8, 8}, ones);
        {
          const RoundedCopies copies(device, {{weight.Data(), 64}});
          emulator::GetCounts() = {};
          EXPECT_THAT(Linear(x, constant, bias).ToHost(), testing::Each(9));
          EXPECT_THAT(Linear(x, weight, bias).ToHost(), testing::Each(9));
          EXPECT_EQ(emulator::GetCounts().launches, 2);
        }
        weight.Upload(std::vector<float>(64, 2));
        EXPECT_THAT(Linear(x, weight, bias).ToHost(), testing::Each(17));
      },
      ElementType::kBfloat16);
}

// 1 + 2^-12 is 1 in TF32.
TEST(Products, TakeTf32OnlyWhenAskedAndOnACardThatHasIt) {
  for (const auto &[architecture, asked] : {std::pair{90, true}, {90, false}, {75, true}}) {
    emulator::Reset();
    emulator::GetSettings().architecture = architecture;
    const auto gpu = OpenEmulatedGpu({0, ElementType::kFloat32, /*debug=*/false, asked});
    const bool rounds = asked && architecture >= 80;
    EXPECT_EQ(PrecisionOf(*gpu), rounds ? "tf32" : "float32");
    const Tensor x = Tensor::FromHost(*gpu, {4, 4}, std::vector<float>(16, 1 + 0x1p-12f)),
                 weight = Tensor::FromHost(*gpu, {4, 4}, std::vector<float>(16, 1));
    for (const Tensor &bias : {Tensor(), Tensor::Zeros(*gpu, {4})})
      EXPECT_THAT(Linear(x, weight, bias).ToHost(), testing::Each(rounds ? 4 : 4 + 0x1p-10f));
  }
  emulator::Reset();
}

// Each tensor here has 256 floats.
TEST(CountedBytes, AreThePassesOverEachTensor) {
  emulator::Reset();
  const auto gpu = OpenEmulatedGpu({0, ElementType::kFloat32, /*debug=*/true});
  const Tensor x = RandomTensor(*gpu, {16, 16}, 1).WithGradient(),
               weight = RandomTensor(*gpu, {16, 16}, 2);
  Tape tape;
  const Tensor y = Linear(SwooshR(x), weight);
  y.Grad().Add(x.Clone());
  tape.Backward();
  std::map<std::string, double> passes;
  for (const auto &[key, work] : emulator::GetCounts().work) passes[key.first] += work.bytes / 1024;
  EXPECT_EQ(passes["Swoosh"], 2 + 3);
  EXPECT_EQ(passes["Linear"], 3 + 3);
}

}  // namespace
}  // namespace jebena
