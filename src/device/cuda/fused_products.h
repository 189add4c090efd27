#pragma once

#include <cublasLt.h>

#include "device/cuda/launcher.h"
#include "device/gemm.h"

namespace jebena {

// Products through cuBLASLt, whose kernels can add a bias or sum its gradient as they go.
class FusedProducts {
 public:
  explicit FusedProducts(Launcher &launcher);
  ~FusedProducts();
  FusedProducts(const FusedProducts &) = delete;
  FusedProducts &operator=(const FusedProducts &) = delete;

  // `vector` is the bias or its gradient, in the type of c. Returns false, with nothing done, if
  // cuBLASLt has no kernel for the product.
  bool Run(const Gemm &product, cublasLtEpilogue_t epilogue, const void *vector);

 private:
  void ClaimWorkspace();

  Launcher &launcher_;
  cublasLtHandle_t handle_ = nullptr;
  void *workspace_ = nullptr;
  std::uint64_t workspace_bytes_ = 0;
  bool has_claimed_ = false;
};

}  // namespace jebena
