#include <cublas_v2.h>

#include <algorithm>

#include "device/element.h"
#include "emulator/machine.h"

// Plain column-major products, under the rules of cuBLAS's calls.

namespace jebena::emulator {

struct Blas {
  Stream *stream = nullptr;
};

namespace {

struct Operand {
  const void *data;
  cudaDataType type;
  Index leading, num_rows, num_cols;  // The sizes are those after the operation.
  cublasOperation_t operation;

  Index StoredRows() const { return operation == CUBLAS_OP_N ? num_rows : num_cols; }
  Index StoredCols() const { return operation == CUBLAS_OP_N ? num_cols : num_rows; }
  bool HasValidShape() const {
    return num_rows >= 0 && num_cols >= 0 && leading >= std::max<Index>(StoredRows(), 1);
  }
  bool IsOnDevice(std::uintptr_t alignment) const {
    const Index count = (StoredCols() - 1) * leading + StoredRows();
    return reinterpret_cast<std::uintptr_t>(data) % alignment == 0 &&
           (num_rows * num_cols == 0 || IsDeviceMemory(data, count * ElementBytes()));
  }
  Index ElementBytes() const { return type == CUDA_R_32F ? 4 : 2; }
  double Bytes() const { return num_rows * num_cols * ElementBytes(); }

  float Get(Index i, Index j) const {
    const Index at = operation == CUBLAS_OP_N ? j * leading + i : i * leading + j;
    return type == CUDA_R_32F ? static_cast<const float *>(data)[at]
                              : float{static_cast<const Bfloat16 *>(data)[at]};
  }
  void Set(Index i, Index j, float value) const {
    if (type == CUDA_R_32F) {
      static_cast<float *>(const_cast<void *>(data))[j * leading + i] = value;
    } else {
      static_cast<Bfloat16 *>(const_cast<void *>(data))[j * leading + i] = value;
    }
  }
};

struct Product {
  Operand a, b, c;
  float alpha, beta;

  cublasStatus_t Check() const {
    if (!a.HasValidShape() || !b.HasValidShape() || !c.HasValidShape())
      return CUBLAS_STATUS_INVALID_VALUE;
    if (a.type != b.type || (c.type != a.type && c.type != CUDA_R_32F))
      return CUBLAS_STATUS_NOT_SUPPORTED;
    return a.type == CUDA_R_16BF && GetSettings().architecture < 80 ? CUBLAS_STATUS_ARCH_MISMATCH
                                                                    : CUBLAS_STATUS_SUCCESS;
  }

  double Bytes() const { return a.Bytes() + b.Bytes() + (beta == 0 ? 1 : 2) * c.Bytes(); }

  // With a beta of 0, c is not read.
  void Run(bool is_grouped) const {
    for (const Operand *operand : {&a, &b, &c})
      if (!operand->IsOnDevice(is_grouped ? 16 : operand->ElementBytes()))
        Fault(cudaErrorIllegalAddress, "a matrix is misaligned or not in device memory");
    for (Index j = 0; j < c.num_cols; ++j) {
      for (Index i = 0; i < c.num_rows; ++i) {
        float sum = 0;
        for (Index k = 0; k < a.num_cols; ++k) sum += a.Get(i, k) * b.Get(k, j);
        c.Set(i, j, alpha * sum + (beta == 0 ? 0 : beta * c.Get(i, j)));
      }
    }
  }
};

cublasStatus_t Start(const Blas &blas, const char *name, double bytes, std::function<void()> work) {
  CountLaunch(name, bytes);
  return Enqueue(blas.stream, std::move(work)) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                              : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace
}  // namespace jebena::emulator

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
namespace emulator = jebena::emulator;

const char *cublasGetStatusString(cublasStatus_t status) {
  constexpr const char *kTexts[] = {"success", "invalid value", "architecture mismatch",
                                    "execution failed", "not supported"};
  return kTexts[status];
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  *handle = new emulator::Blas();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t on_a,
                               cublasOperation_t on_b, std::int64_t m, std::int64_t n,
                               std::int64_t k, const void *alpha, const void *a,
                               cudaDataType a_type, std::int64_t lda, const void *b,
                               cudaDataType b_type, std::int64_t ldb, const void *beta, void *c,
                               cudaDataType c_type, std::int64_t ldc, cublasComputeType_t,
                               cublasGemmAlgo_t) {
  const emulator::Product product{{a, a_type, lda, m, k, on_a},
                                  {b, b_type, ldb, k, n, on_b},
                                  {c, c_type, ldc, m, n, CUBLAS_OP_N},
                                  *static_cast<const float *>(alpha),
                                  *static_cast<const float *>(beta)};
  if (product.Check() != CUBLAS_STATUS_SUCCESS) return product.Check();
  return emulator::Start(*handle, "cublasGemmEx", product.Bytes(),
                         [product] { product.Run(/*is_grouped=*/false); });
}

// The arrays of addresses are on the device, and all others on the host.
cublasStatus_t cublasGemmGroupedBatchedEx(
    cublasHandle_t handle, const cublasOperation_t on_a[], const cublasOperation_t on_b[],
    const int m[], const int n[], const int k[], const void *alphas, const void *const a[],
    cudaDataType a_type, const int lda[], const void *const b[], cudaDataType b_type,
    const int ldb[], const void *betas, void *const c[], cudaDataType c_type, const int ldc[],
    int num_groups, const int group_sizes[], cublasComputeType_t) {
  if (!emulator::GetSettings().has_grouped_products || c_type != a_type)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  std::vector<emulator::Product> products;
  double bytes = 0;
  for (int g = 0; g < num_groups; ++g) {
    const emulator::Product product{{nullptr, a_type, lda[g], m[g], k[g], on_a[g]},
                                    {nullptr, b_type, ldb[g], k[g], n[g], on_b[g]},
                                    {nullptr, c_type, ldc[g], m[g], n[g], CUBLAS_OP_N},
                                    static_cast<const float *>(alphas)[g],
                                    static_cast<const float *>(betas)[g]};
    if (group_sizes[g] < 0) return CUBLAS_STATUS_INVALID_VALUE;
    if (product.Check() != CUBLAS_STATUS_SUCCESS) return product.Check();
    products.insert(products.end(), group_sizes[g], product);
    bytes += group_sizes[g] * product.Bytes();
    if (a_type == CUDA_R_16BF && (m[g] | n[g] | k[g]) % 8 != 0)
      emulator::GetCounts().unpadded_products += group_sizes[g];
  }
  for (const void *table : std::initializer_list<const void *>{a, b, c})
    if (!emulator::IsDeviceMemory(table, products.size() * sizeof(void *)) ||
        reinterpret_cast<std::uintptr_t>(table) % 16 != 0)
      return CUBLAS_STATUS_INVALID_VALUE;
  return emulator::Start(*handle, "cublasGemmGroupedBatchedEx", bytes, [=]() mutable {
    for (std::size_t i = products.size(); i-- > 0;) {
      products[i].a.data = a[i];
      products[i].b.data = b[i];
      products[i].c.data = c[i];
      products[i].Run(/*is_grouped=*/true);
    }
  });
}
// NOLINTEND(readability-identifier-naming)
