// The emulator's own test: each fault that it is there to catch is planted, beside its correct
// twin.

#include "emulator/emulator.h"

#include <cublas_v2.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>
#include <utility>

#include "device/cuda/gpu_lanes.h"

namespace jebena {
namespace {

using testing::HasSubstr;

struct Buffer {
  float *values;
};

class Emulator : public testing::Test {
 protected:
  void SetUp() override {
    emulator::Reset();
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }
  void TearDown() override {
    emulator::Reset();
    cudaFree(buffer_.values);
  }

  void Allocate(Index count) { ASSERT_EQ(cudaMalloc(&buffer_.values, 4 * count), cudaSuccess); }

  cudaError_t Start(void (*kernel)(Buffer, Index), Index count, dim3 grid = dim3(1),
                    dim3 block = dim3(kBlockSize), std::size_t shared_bytes = 512) {
    void *arguments[] = {&buffer_, &count};
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream_);
  }

  std::vector<float> Download(Index count, Index first = 0) {
    std::vector<float> values(count);
    status_ = cudaMemcpyAsync(values.data(), buffer_.values + first, 4 * count,
                              cudaMemcpyDeviceToHost, stream_);
    return values;
  }

  cudaStream_t stream_ = nullptr;
  Buffer buffer_{};
  cudaError_t status_ = cudaSuccess;
};

void DoNothing(Buffer /*buffer*/, Index /*count*/) {}

TEST_F(Emulator, RefusesTheLaunchesThatCudaRefuses) {
  EXPECT_EQ(Start(DoNothing, 0), cudaSuccess);
  EXPECT_EQ(Start(DoNothing, 0, dim3(0)), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Start(DoNothing, 0, dim3(1), dim3(0)), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Start(DoNothing, 0, dim3(1, 65536)), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Start(DoNothing, 0, dim3(1U << 31)), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Start(DoNothing, 0, dim3(1), dim3(1056)), cudaErrorInvalidConfiguration);
  EXPECT_EQ(Start(DoNothing, 0, dim3(1), dim3(32), 49 << 10), cudaErrorInvalidValue);
}

void StoreFour(Buffer buffer, Index first) {
  *reinterpret_cast<float4 *>(buffer.values + first) = make_float4(1, 2, 3, 4);
}

TEST_F(Emulator, CatchesAMisalignedWideAccess) {
  Allocate(8);
  Start(StoreFour, 4);
  EXPECT_THAT(Download(4, 4), testing::ElementsAre(1, 2, 3, 4));
  Start(StoreFour, 2);
  Download(1);
  EXPECT_THAT(cudaGetErrorString(status_), HasSubstr("misaligned"));
}

TEST_F(Emulator, CountsGroupedProductsThatAreNotPadded) {
  Allocate(64);
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  cublasSetStream(blas, stream_);
  const cublasOperation_t plain[] = {CUBLAS_OP_N, CUBLAS_OP_N};
  const int eights[] = {8, 8}, depths[] = {8, 7}, group_sizes[] = {2, 3};
  const float ones[] = {1, 1};
  auto *table = reinterpret_cast<void **>(buffer_.values);  // Not read, since nothing waits.
  EXPECT_EQ(cublasGemmGroupedBatchedEx(blas, plain, plain, eights, eights, depths, ones, table,
                                       CUDA_R_16BF, eights, table, CUDA_R_16BF, eights, ones, table,
                                       CUDA_R_16BF, eights, 2, group_sizes, CUBLAS_COMPUTE_32F),
            CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(emulator::GetCounts().unpadded_products, 3);
  cublasDestroy(blas);
}

template <class Offset>
void MarkRows(Buffer buffer, Index row_size) {
  buffer.values[static_cast<Offset>(threadIdx.x * row_size)] = 7;
}

TEST_F(Emulator, CatchesA32BitIndex) {
  constexpr Index kRowSize = 17'000'000, kLastRow = (kBlockSize - 1) * kRowSize;
  static_assert(kLastRow > Index{1} << 31);
  Allocate(kLastRow + 1);
  Start(MarkRows<Index>, kRowSize);
  EXPECT_EQ(Download(1, kLastRow)[0], 7);
  Start(MarkRows<int>, kRowSize);
  Download(1);
  EXPECT_EQ(status_, cudaErrorIllegalAddress);
  EXPECT_EQ(Start(DoNothing, 0), cudaErrorIllegalAddress);  // A fault lasts.
}

// Each thread takes the value of the thread whose number differs in the bit `distance`.
template <void (*Barrier)()>
void SwapThroughSharedMemory(Buffer buffer, Index distance) {
  auto *shared = reinterpret_cast<float *>(shared_memory);
  shared[threadIdx.x] = threadIdx.x;
  Barrier();
  buffer.values[threadIdx.x] = shared[threadIdx.x ^ distance];
}
void NoBarrier() {}

TEST_F(Emulator, CatchesAMissingBarrier) {
  Allocate(kBlockSize);
  const auto swaps = [&](void (*kernel)(Buffer, Index), Index distance) {
    Start(kernel, distance);
    std::vector<float> expected(kBlockSize);
    for (Index i = 0; i < kBlockSize; ++i) expected[i] = i ^ distance;
    return Download(kBlockSize) == expected;
  };
  EXPECT_TRUE(swaps(SwapThroughSharedMemory<__syncwarp>, 1));
  EXPECT_FALSE(swaps(SwapThroughSharedMemory<NoBarrier>, 1));
  EXPECT_TRUE(swaps(SwapThroughSharedMemory<__syncthreads>, 32));
  EXPECT_FALSE(swaps(SwapThroughSharedMemory<__syncwarp>, 32));
}

TEST_F(Emulator, CatchesABarrierThatSomeThreadsMiss) {
  Allocate(1);
  Start(
      [](Buffer, Index) {
        if (threadIdx.x < 70) __syncthreads();
      },
      0);
  Download(1);
  EXPECT_THAT(cudaGetErrorString(status_), HasSubstr("threads disagree at a barrier"));
}

TEST_F(Emulator, CatchesAStoreBeyondSharedMemory) {
  Allocate(kBlockSize);
  Start(SwapThroughSharedMemory<__syncthreads>, 1, dim3(1), dim3(kBlockSize), 4 * kBlockSize - 4);
  Download(1);
  EXPECT_THAT(cudaGetErrorString(status_), HasSubstr("beyond the launch's shared memory"));
}

TEST_F(Emulator, RunsBlocksInShuffledOrder) {
  constexpr int kBlocks = 20;
  Allocate(1 + kBlocks);
  cudaMemsetAsync(buffer_.values, 0, 4, stream_);
  Start(
      [](Buffer buffer, Index) {
        if (threadIdx.x == 0) buffer.values[1 + blockIdx.x] = atomicAdd(buffer.values, 1.0f);
      },
      0, dim3(kBlocks));
  const std::vector<float> turns = Download(kBlocks, 1);
  EXPECT_FALSE(std::is_sorted(turns.begin(), turns.end()));
  EXPECT_EQ(std::set(turns.begin(), turns.end()).size(), kBlocks);
}

TEST_F(Emulator, KeepsTheHostAndTheDeviceOutOfEachOthersMemory) {
  Allocate(1);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(*static_cast<volatile float *>(buffer_.values), "host touched device memory");
  std::vector<float> on_host(1);
  EXPECT_EQ(cudaMemcpyAsync(buffer_.values, on_host.data(), 4, cudaMemcpyDeviceToDevice, stream_),
            cudaErrorInvalidValue);
  float *const on_device = std::exchange(buffer_.values, on_host.data());
  EXPECT_EQ(Start(DoNothing, 0), cudaErrorInvalidValue);
  buffer_.values = on_device;
}

// Writes the sum and the largest of 1..n, which each lane reads from where another wrote.
template <int kWidth>
void UseGpuLanes(Buffer buffer, Index n) {
  const GpuLanes<float, kWidth> lanes;
  float *row = buffer.values + 2;
  lanes.SumInto(
      n, [&](auto add) { add([&](Index j) { return static_cast<float>(j + 1); }); },
      [&](Index j, float sum) { row[n - 1 - j] = sum; });
  const double sum = lanes.Sum(n, [&](Index j) { return double{row[j]}; });
  const float largest = lanes.Largest(n, [&](Index j) { return row[j]; });
  lanes.Once([&] {
    buffer.values[0] = static_cast<float>(sum);
    buffer.values[1] = largest;
  });
}

TEST_F(Emulator, WarpsAndBlocksCoverEveryLength) {
  Allocate(300);
  for (Index n = 1; n < 290; n += n < 34 ? 1 : 31) {
    Start(UseGpuLanes<kWarpSize>, n, dim3(1), dim3(kWarpSize), 0);
    EXPECT_THAT(Download(2), testing::ElementsAre(n * (n + 1) / 2, n));
    cudaMemsetAsync(buffer_.values, 0, 4 * 300, stream_);
    Start(UseGpuLanes<kBlockSize>, n, dim3(1), dim3(kBlockSize),
          GpuLanes<float, kBlockSize>::kSharedBytes);
    EXPECT_THAT(Download(2), testing::ElementsAre(n * (n + 1) / 2, n));
  }
}

}  // namespace
}  // namespace jebena
