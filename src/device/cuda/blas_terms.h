#pragma once

#include <cublas_v2.h>

#include <cstdint>
#include <string>

#include "device/gemm.h"

// A product in the terms of cuBLAS. That is column-major, so it is asked for c' = b' a'.

namespace jebena {

inline cudaDataType TypeOf(const MatrixRef &matrix) {
  return matrix.type == ElementType::kBfloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

inline cublasOperation_t OperationOn(const MatrixRef &matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

inline cublasComputeType_t ComputeTypeOf(const Gemm &product) {
  const bool is_tf32 =
      product.a.precision == ElementType::kTf32 || product.b.precision == ElementType::kTf32;
  return is_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

constexpr std::uint32_t kBlasAlignment = 16;

inline bool IsBlasAligned(const void *address) {
  return reinterpret_cast<std::uintptr_t>(address) % kBlasAlignment == 0;
}

// Whether every row of the three matrices is.
inline bool IsBlasAligned(const Gemm &product) {
  for (const MatrixRef *matrix : {&product.a, &product.b, &product.c}) {
    if (!IsBlasAligned(matrix->data) ||
        matrix->stride * ElementSize(matrix->type) % kBlasAlignment != 0)
      return false;
  }
  return true;
}

inline std::string ShapeOf(const Gemm &product) {
  return std::to_string(product.c.num_rows) + " x " + std::to_string(product.a.num_cols) + " x " +
         std::to_string(product.c.num_cols);
}

}  // namespace jebena
