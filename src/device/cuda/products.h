#pragma once

#include <cublas_v2.h>

#include <vector>

#include "device/cuda/launcher.h"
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
  void RunAlone(const Gemm &product);
  // All matrices have one type. Returns false if cuBLAS has no kernel for them on this card.
  bool RunGrouped(const std::vector<Gemm> &products);
  void Check(cublasStatus_t status, const std::function<std::string()> &describe) const;

  Device &device_;
  Launcher &launcher_;
  cublasHandle_t blas_ = nullptr;
  bool has_warned_ = false;
};

// One launch of a kernel of our own, for products without a bias that all have the same types.
// It takes any alignment, and uses no tensor cores.
void RunTiledProducts(Device &device, Launcher &launcher, const std::vector<Gemm> &products);

}  // namespace jebena
