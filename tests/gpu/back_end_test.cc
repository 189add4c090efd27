#include <gmock/gmock.h>

#include "device/readback.h"
#include "device/slab.h"
#include "emulator/emulator.h"
#include "nn/ops/activations.h"
#include "support/run_tool.h"
#include "support/tensors.h"

namespace jebena {
namespace {

using testing::ContainsRegex;

// Blocks of wider matrices, with every transposition and with and without accumulation. A margin of
// 8 keeps them aligned for cuBLAS's grouped call, and one of 3 does not.
std::vector<float> ManyProducts(Device &device, Index margin, bool with_bias,
                                bool into_float32 = false) {
  const std::vector<std::array<Index, 3>> sizes{{0, 8, 8}, {8, 0, 8},    {8, 16, 0},
                                                {8, 8, 8}, {40, 72, 48}, {33, 5, 70}};
  std::vector<Tensor> operands, results;
  std::vector<Gemm> products;
  const auto block = [&](Index rows, Index cols, bool transposed, std::vector<Tensor> *owner) {
    if (transposed) std::swap(rows, cols);
    owner->push_back(
        RandomFrames(device, {rows}, {cols + margin}, static_cast<int>(operands.size())));
    if (into_float32 && owner == &results)
      results.back() = RandomTensor(device, {rows, cols + margin}, 1);
    const MatrixRef matrix = owner->back().AsMatrix().Cols(margin, cols);
    return transposed ? matrix.Transposed() : matrix;
  };
  const Tensor bias = RandomTensor(device, {72}, 1);
  for (const auto &[m, n, k] : sizes) {
    for (int variant = 0; variant < 8; ++variant)
      products.push_back({block(m, k, variant & 1, &operands), block(k, n, variant & 2, &operands),
                          block(m, n, false, &results), (variant & 4) != 0,
                          with_bias ? bias.Data() : nullptr});
  }
  device.MultiplyAll(products);
  std::vector<float> all;
  for (const Tensor &result : results)
    for (const float value : result.ToHost()) all.push_back(value);
  return all;
}

TEST_ON_EACH_GPU(Products, AgreeWithTheCpuOnEveryPath) {
  for (const Index margin : {8, 3}) {
    for (const bool with_bias : {false, true})
      EXPECT_TRUE(AllNearRelative(ManyProducts(device, margin, with_bias),
                                  ManyProducts(CpuDevice(), margin, with_bias),
                                  ParityLimit(device)));
  }
  EXPECT_TRUE(AllNearRelative(ManyProducts(device, 8, false, true),
                              ManyProducts(CpuDevice(), 8, false, true), ParityLimit(device)));
}

// More bytes than the ring of stages holds, into memory that queued work still reads.
TEST_ON_EACH_DEVICE(Transfers, ArriveInOrderWithoutTheHostsMemory) {
  const Tensor target = Tensor::Empty(device, {3 << 20});
  std::vector<Readback<float>> ends;
  for (int round = 0; round < 12; ++round) {
    target.Upload(std::vector<float>(target.NumElements(), round));
    device.Upload(target.Data() + 1, std::vector<float>{-1.0f * round}.data(), 4);
    ends.emplace_back(device, target.Data(), 2);
    ends.emplace_back(device, target.Data() + target.NumElements() - 1, 1);
  }
  for (int round = 0; round < 12; ++round) {
    EXPECT_THAT(ends[2 * round].Await(), testing::ElementsAre(round, -round));
    EXPECT_TRUE(ends[2 * round].HasArrived());
    EXPECT_THAT(ends[2 * round + 1].Await(), testing::ElementsAre(round));
  }
}

class BackEnd : public testing::Test {
 protected:
  void SetUp() override { emulator::Reset(); }
  void TearDown() override { emulator::Reset(); }
  emulator::Settings &card_ = emulator::GetSettings();
};

TEST_F(BackEnd, ManyProductsTakeTwoLaunchesAlsoWhereCublasCannotGroup) {
  for (const bool can_group : {true, false}) {
    card_.has_grouped_products = can_group;
    const auto gpu = OpenEmulatedGpu();
    const Tensor x = RandomTensor(*gpu, {200, 8}, 1), y = Tensor::Zeros(*gpu, {200, 8});
    std::vector<Gemm> products;
    for (Index i = 0; i < 200; i += 4) {
      const Index first = i / 4 % 2;
      products.push_back({x.AsMatrix().Rows(i, 4), x.AsMatrix().Rows(0, 8).Cols(first, 4),
                          y.AsMatrix().Rows(i, 4).Cols(0, 4)});
    }
    emulator::GetCounts() = {};
    gpu->MultiplyAll(products);
    EXPECT_EQ(emulator::GetCounts().launches, can_group ? 2 : 1);
    EXPECT_TRUE(
        AllNearRelative(ManyProducts(*gpu, 8, false), ManyProducts(CpuDevice(), 8, false), 1e-5));
  }
}

TEST_F(BackEnd, TakesTheCardsMemoryOnlyAsNeededAndSaysWhenItRunsOut) {
  for (const bool can_map : {true, false}) {
    card_.has_virtual_memory = can_map;
    card_.memory = Index{2} << 30;
    const auto gpu = OpenEmulatedGpu(), other_program = OpenEmulatedGpu();
    EXPECT_THAT(ErrorFrom([&] { gpu->Allocate(Index{3} << 30); }),
                ContainsRegex("3072 MiB more are needed"));
    const auto taken = other_program->Allocate(Index{1200} << 20);
    EXPECT_THAT(ErrorFrom([&] { gpu->Allocate(Index{1000} << 20); }),
                ContainsRegex("Out of GPU memory: [0-9]+ MiB more.*Other programs"));
    EXPECT_EQ(gpu->Memory().BytesInUse(), 0);
    EXPECT_NE(gpu->Allocate(Index{100} << 20), nullptr);
  }
}

TEST_F(BackEnd, AFaultNamesTheKernelItsSizesAndTheOp) {
  for (const bool debug : {false, true}) {
    emulator::Reset();
    card_.faulty_kernel = "TanhFunction";
    const auto gpu = OpenEmulatedGpu({0, ElementType::kFloat32, debug});
    const std::string message = ErrorFrom([&] { Tanh(RandomTensor(*gpu, {3000}, 1)).ToHost(); });
    EXPECT_THAT(message, ContainsRegex("illegal memory access"));
    EXPECT_THAT(message,
                ContainsRegex(R"(Activate<TanhFunction.*> on 3 tasks of size 1024 \(Tanh\))"));
    EXPECT_EQ(message.find("reports faults late") == std::string::npos, debug);
  }
}

TEST_F(BackEnd, OldCardsGetFloat32OrARefusal) {
  card_.architecture = 75;
  EXPECT_EQ(OpenEmulatedGpu({0, ElementType::kBfloat16})->ActivationType(), ElementType::kFloat32);
  EXPECT_THAT(ErrorFrom([] { OpenEmulatedGpu({1}); }), ContainsRegex("no GPU 1"));
  card_.architecture = 70;
  EXPECT_THAT(ErrorFrom([] { OpenEmulatedGpu(); }), ContainsRegex("sm_70.*sm_75 or later"));
}

}  // namespace
}  // namespace jebena
