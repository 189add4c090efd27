#pragma once

#include <cublas_v2.h>

#include <vector>

#include "device/cuda/fused_products.h"
#include "device/device.h"

namespace jebena {

// Matrix products on a GPU. Those of one call take a few launches, however many they are.
class Products {
 public:
  Products(Device &device, Launcher &launcher);
  ~Products();
  Products(const Products &) = delete;
  Products &operator=(const Products &) = delete;

  void Run(const std::vector<Gemm> &products);

 private:
  // The calls that may be made. JEBENA_CUDA_AVOID rules some out, so that a card can compare each
  // with its fallback.
  struct Calls {
    bool grouped = true, bias = true, bias_gradient = true;
    static Calls FromEnvironment();
  };

  void RunAlone(const Gemm &product);
  // Returns false if the product, and its bias or bias gradient, are still to be done.
  bool RunFused(const Gemm &product);
  // All matrices have one type. Returns false if cuBLAS has no kernel for them on this card.
  bool RunGrouped(std::vector<Gemm> products);
  void Check(cublasStatus_t status, const std::function<std::string()> &describe) const;

  Device &device_;
  Launcher &launcher_;
  Calls calls_ = Calls::FromEnvironment();
  FusedProducts fused_;
  cublasHandle_t blas_ = nullptr;
  bool has_warned_of_groups_ = false, has_warned_of_fusing_ = false;
};

// One launch of a kernel of our own, for products without a bias that all have the same types.
// It takes any alignment, and uses no tensor cores.
void RunTiledProducts(Device &device, Launcher &launcher, const std::vector<Gemm> &products);

}  // namespace jebena
