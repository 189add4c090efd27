#include "emulator/product.h"

namespace jebena::emulator {

struct Blas {
  Stream *stream = nullptr;
};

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
                               cudaDataType c_type, std::int64_t ldc,
                               cublasComputeType_t compute_type, cublasGemmAlgo_t) {
  const emulator::Product product{
      {a, a_type, lda, m, k, on_a},        {b, b_type, ldb, k, n, on_b},
      {c, c_type, ldc, m, n, CUBLAS_OP_N}, *static_cast<const float *>(alpha),
      *static_cast<const float *>(beta),   compute_type};
  if (product.Check() != CUBLAS_STATUS_SUCCESS) return product.Check();
  return emulator::Start(handle->stream, "cublasGemmEx", product.Bytes(),
                         [product] { product.Run(/*alignment=*/1); });
}

// The arrays of addresses are on the device, and all others on the host.
cublasStatus_t cublasGemmGroupedBatchedEx(
    cublasHandle_t handle, const cublasOperation_t on_a[], const cublasOperation_t on_b[],
    const int m[], const int n[], const int k[], const void *alphas, const void *const a[],
    cudaDataType a_type, const int lda[], const void *const b[], cudaDataType b_type,
    const int ldb[], const void *betas, void *const c[], cudaDataType c_type, const int ldc[],
    int num_groups, const int group_sizes[], cublasComputeType_t compute_type) {
  if (!emulator::GetSettings().has_grouped_products || c_type != a_type)
    return CUBLAS_STATUS_NOT_SUPPORTED;
  std::vector<emulator::Product> products;
  double bytes = 0;
  for (int g = 0; g < num_groups; ++g) {
    const emulator::Product product{{nullptr, a_type, lda[g], m[g], k[g], on_a[g]},
                                    {nullptr, b_type, ldb[g], k[g], n[g], on_b[g]},
                                    {nullptr, c_type, ldc[g], m[g], n[g], CUBLAS_OP_N},
                                    static_cast<const float *>(alphas)[g],
                                    static_cast<const float *>(betas)[g],
                                    compute_type};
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
  return emulator::Start(handle->stream, "cublasGemmGroupedBatchedEx", bytes, [=]() mutable {
    for (std::size_t i = products.size(); i-- > 0;) {
      products[i].a.data = a[i];
      products[i].b.data = b[i];
      products[i].c.data = c[i];
      products[i].Run(/*alignment=*/16);
    }
  });
}
// NOLINTEND(readability-identifier-naming)
