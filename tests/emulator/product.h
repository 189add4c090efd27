#pragma once

#include <cublas_v2.h>

#include <algorithm>
#include <optional>

#include "device/element.h"
#include "emulator/machine.h"

// Plain column-major products, under the rules of cuBLAS's calls.

namespace jebena::emulator {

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
  cublasComputeType_t compute_type;
  std::optional<Operand> bias{};  // One column.

  cublasStatus_t Check() const {
    if (!a.HasValidShape() || !b.HasValidShape() || !c.HasValidShape())
      return CUBLAS_STATUS_INVALID_VALUE;
    if (a.type != b.type || (c.type != a.type && c.type != CUDA_R_32F))
      return CUBLAS_STATUS_NOT_SUPPORTED;
    if (IsTf32() && a.type != CUDA_R_32F) return CUBLAS_STATUS_NOT_SUPPORTED;
    return (a.type == CUDA_R_16BF || IsTf32()) && GetSettings().architecture < 80
               ? CUBLAS_STATUS_ARCH_MISMATCH
               : CUBLAS_STATUS_SUCCESS;
  }

  double Bytes() const { return a.Bytes() + b.Bytes() + (beta == 0 ? 1 : 2) * c.Bytes(); }

  bool IsTf32() const { return compute_type == CUBLAS_COMPUTE_32F_FAST_TF32; }
  float Rounded(float factor) const {
    return IsTf32() ? BitCast<float>((BitCast<std::uint32_t>(factor) + 0x1000) & ~0x1fffU) : factor;
  }

  // With a beta of 0, c is not read.
  void Run(std::uintptr_t alignment) const {
    for (const Operand *operand : {&a, &b, &c})
      if (!operand->IsOnDevice(std::max<Index>(alignment, operand->ElementBytes())))
        Fault(cudaErrorIllegalAddress, "a matrix is misaligned or not in device memory");
    for (Index j = 0; j < c.num_cols; ++j) {
      for (Index i = 0; i < c.num_rows; ++i) {
        float sum = 0;
        for (Index k = 0; k < a.num_cols; ++k) sum += Rounded(a.Get(i, k)) * Rounded(b.Get(k, j));
        c.Set(i, j,
              alpha * sum + (beta == 0 ? 0 : beta * c.Get(i, j)) + (bias ? bias->Get(i, 0) : 0));
      }
    }
  }
};

inline cublasStatus_t Start(Stream *stream, const char *name, double bytes,
                            std::function<void()> work) {
  CountLaunch(name, bytes);
  return Enqueue(stream, std::move(work)) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                         : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace jebena::emulator
