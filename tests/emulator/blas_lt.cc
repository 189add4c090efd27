#include <cublasLt.h>

#include "emulator/product.h"

namespace jebena::emulator {

struct LtLibrary {};

struct LtOperation {
  cublasComputeType_t compute_type;
  cublasOperation_t on_a = CUBLAS_OP_N, on_b = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue{};
  const void *vector = nullptr;
};

struct LtLayout {
  cudaDataType type;
  Index num_rows, num_cols, leading;  // As stored.

  Operand At(const void *data, cublasOperation_t operation) const {
    const bool is_plain = operation == CUBLAS_OP_N;
    return {data,     type, leading, is_plain ? num_rows : num_cols, is_plain ? num_cols : num_rows,
            operation};
  }
};

struct LtPreference {
  std::uint64_t workspace_bytes = 0;
  std::uint32_t reduction_schemes = 0, alignments[4] = {256, 256, 256, 256};
};

namespace {

template <class Field>
cublasStatus_t SetField(Field *field, const void *value, std::size_t bytes) {
  if (bytes != sizeof(Field)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(field, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Object>
cublasStatus_t Create(Object **handle, const Object &object) {
  *handle = new Object(object);
  return CUBLAS_STATUS_SUCCESS;
}

template <class Object>
cublasStatus_t Destroy(Object *handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

void SumColumnsOfB(const Operand &b, const Operand &sums) {
  for (Index j = 0; j < b.num_cols; ++j) {
    float sum = 0;
    for (Index k = 0; k < b.num_rows; ++k) sum += b.Get(k, j);
    sums.Set(j, 0, sum);
  }
}

}  // namespace
}  // namespace jebena::emulator

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
namespace emulator = jebena::emulator;
using jebena::Index;

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) { return emulator::Create(handle, {}); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return emulator::Destroy(handle); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute_type, cudaDataType scale_type) {
  if (scale_type != CUDA_R_32F) return CUBLAS_STATUS_INVALID_VALUE;
  return emulator::Create(operation, {compute_type});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return emulator::Destroy(operation);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, std::size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_DESC_BIAS_POINTER)
    return emulator::SetField(&operation->vector, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_EPILOGUE)
    return emulator::SetField(&operation->epilogue, value, bytes);
  return emulator::SetField(
      attribute == CUBLASLT_MATMUL_DESC_TRANSA ? &operation->on_a : &operation->on_b, value, bytes);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          std::uint64_t rows, std::uint64_t cols,
                                          std::int64_t leading) {
  return emulator::Create(layout,
                          {type, static_cast<Index>(rows), static_cast<Index>(cols), leading});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return emulator::Destroy(layout);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
  return emulator::Create(preference, {});
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return emulator::Destroy(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, std::size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
    return emulator::SetField(&preference->workspace_bytes, value, bytes);
  if (attribute == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)
    return emulator::SetField(&preference->reduction_schemes, value, bytes);
  return emulator::SetField(
      &preference->alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES], value,
      bytes);
}

// The gradient of a bias needs b transposed.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *count) {
  *count = 0;
  if (wanted < 1) return CUBLAS_STATUS_INVALID_VALUE;
  if (!emulator::GetSettings().has_epilogues ||
      (operation->epilogue == CUBLASLT_EPILOGUE_BGRADB && operation->on_b != CUBLAS_OP_T))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  results[(*count)++].algo = {
      preference->workspace_bytes,
      *std::max_element(preference->alignments, preference->alignments + 4)};
  return CUBLAS_STATUS_SUCCESS;
}

// The bias, or its gradient, has the type of d.
cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void *alpha,
                              const void *a, cublasLtMatrixLayout_t a_layout, const void *b,
                              cublasLtMatrixLayout_t b_layout, const void *beta, const void *c,
                              cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              std::size_t workspace_bytes, cudaStream_t stream) {
  emulator::Product product{a_layout->At(a, operation->on_a),  b_layout->At(b, operation->on_b),
                            d_layout->At(d, CUBLAS_OP_N),      *static_cast<const float *>(alpha),
                            *static_cast<const float *>(beta), operation->compute_type};
  if (c != d || c_layout != d_layout) return CUBLAS_STATUS_NOT_SUPPORTED;  // Not emulated.
  if (product.a.num_rows != product.c.num_rows || product.a.num_cols != product.b.num_rows ||
      product.b.num_cols != product.c.num_cols || workspace_bytes < algorithm->workspace_bytes ||
      (workspace_bytes > 0 && !emulator::IsDeviceMemory(workspace, workspace_bytes)))
    return CUBLAS_STATUS_INVALID_VALUE;
  if (product.Check() != CUBLAS_STATUS_SUCCESS) return product.Check();
  const bool adds = operation->epilogue == CUBLASLT_EPILOGUE_BIAS;
  const Index length = adds ? product.c.num_rows : product.c.num_cols;
  const emulator::Operand vector{operation->vector, d_layout->type, length, length, 1, CUBLAS_OP_N};
  if (!vector.IsOnDevice(16)) return CUBLAS_STATUS_INVALID_VALUE;
  if (adds) product.bias = vector;
  return emulator::Start(stream, "cublasLtMatmul", product.Bytes() + vector.Bytes(),
                         [=, alignment = algorithm->alignment] {
                           product.Run(alignment);
                           if (!adds) emulator::SumColumnsOfB(product.b, vector);
                         });
}
// NOLINTEND(readability-identifier-naming)
