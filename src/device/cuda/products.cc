#include "device/cuda/products.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "device/device_array.h"
#include "device/matrix_kernels.h"

// cuBLAS is column-major, so it is asked for c' = b' a'.

namespace jebena {
namespace {

// A longer sum is worth splitting over blocks, which cuBLAS does for a lone product only.
constexpr Index kLongestGroupedSum = 8192;
// Up to this many products, such as a layer's heads, each get a launch on the tensor cores.
constexpr Index kMostLoneProducts = 16;

cudaDataType TypeOf(const MatrixRef &matrix) {
  return matrix.type == ElementType::kBfloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

cublasOperation_t OperationOn(const MatrixRef &matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

// The grouped call cannot see the addresses, which are in device memory, and its kernels may take
// them to be aligned. Its sizes are 32-bit.
bool SuitsGroupedCall(const MatrixRef &matrix) {
  return reinterpret_cast<std::uintptr_t>(matrix.data) % 16 == 0 &&
         matrix.stride * ElementSize(matrix.type) % 16 == 0 &&
         std::max(matrix.num_rows, matrix.num_cols) * matrix.stride <= INT_MAX;
}

std::string ShapeOf(const Gemm &product) {
  return std::to_string(product.c.num_rows) + " x " + std::to_string(product.a.num_cols) + " x " +
         std::to_string(product.c.num_cols);
}

}  // namespace

Products::Products(Device &device, Launcher &launcher) : device_(device), launcher_(launcher) {
  const auto describe = [] { return "starting cuBLAS"; };
  Check(cublasCreate(&blas_), describe);
  Check(cublasSetStream(blas_, launcher.Stream()), describe);
  // Partial sums stay in float32 too.
  Check(cublasSetMathMode(blas_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), describe);
}

Products::~Products() { cublasDestroy(blas_); }

void Products::Run(const std::vector<Gemm> &products) {
  struct Kind {
    std::vector<Gemm> aligned, others;
  } of_float32, of_bfloat16;
  std::vector<Gemm> widening;  // From bfloat16 to float32, which the grouped call lacks.
  for (const Gemm &product : products) {
    const MatrixRef &a = product.a, &b = product.b, &c = product.c;
    if (c.num_rows == 0 || c.num_cols == 0) continue;
    if (products.size() == 1 || product.bias != nullptr || a.num_cols > kLongestGroupedSum) {
      RunAlone(product);
      continue;
    }
    if (a.type != c.type) {
      widening.push_back(product);
      continue;
    }
    Kind &kind = c.type == ElementType::kBfloat16 ? of_bfloat16 : of_float32;
    const bool is_aligned =
        a.num_cols > 0 && SuitsGroupedCall(a) && SuitsGroupedCall(b) && SuitsGroupedCall(c);
    (is_aligned ? kind.aligned : kind.others).push_back(product);
  }
  for (Kind *kind : {&of_float32, &of_bfloat16}) {
    if (!kind->aligned.empty() && !RunGrouped(kind->aligned))
      kind->others.insert(kind->others.end(), kind->aligned.begin(), kind->aligned.end());
    if (!kind->others.empty()) RunTiledProducts(device_, launcher_, kind->others);
  }
  if (Size(widening) > kMostLoneProducts) return RunTiledProducts(device_, launcher_, widening);
  for (const Gemm &product : widening) RunAlone(product);
}

void Products::RunAlone(const Gemm &product) {
  const MatrixRef &a = product.a, &b = product.b, &c = product.c;
  const bool needs_start = product.bias != nullptr || a.num_cols == 0;
  if (needs_start) StartProduct(device_, product);
  if (a.num_cols == 0) return;
  const auto describe = [product] { return "a matrix product of " + ShapeOf(product); };
  const float one = 1, beta = needs_start || product.accumulate ? 1 : 0;
  Check(cublasGemmEx_64(blas_, OperationOn(b), OperationOn(a), c.num_cols, c.num_rows, a.num_cols,
                        &one, b.data, TypeOf(b), b.stride, a.data, TypeOf(a), a.stride, &beta,
                        c.data, TypeOf(c), c.stride, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        describe);
  launcher_.Queued(describe);
}

// Each product is a group of its own. Only the addresses go to the device.
bool Products::RunGrouped(const std::vector<Gemm> &products) {
  const Index count = Size(products);
  std::vector<cublasOperation_t> on_a(count), on_b(count);
  std::vector<int> rows(count), cols(count), depths(count), group_sizes(count, 1);
  std::vector<int> a_strides(count), b_strides(count), c_strides(count);
  std::vector<float> ones(count, 1), betas(count);
  const Index pitch = RoundUp(count, 2);  // Keeps each array of addresses aligned to 16 bytes.
  std::vector<void *> addresses(3 * pitch);
  for (Index i = 0; i < count; ++i) {
    const MatrixRef &a = products[i].a, &b = products[i].b, &c = products[i].c;
    on_a[i] = OperationOn(a);
    on_b[i] = OperationOn(b);
    rows[i] = static_cast<int>(c.num_rows);
    cols[i] = static_cast<int>(c.num_cols);
    depths[i] = static_cast<int>(a.num_cols);
    a_strides[i] = static_cast<int>(a.stride);
    b_strides[i] = static_cast<int>(b.stride);
    c_strides[i] = static_cast<int>(c.stride);
    betas[i] = products[i].accumulate ? 1 : 0;
    addresses[i] = a.data;
    addresses[pitch + i] = b.data;
    addresses[2 * pitch + i] = c.data;
  }
  const DeviceArray<void *> table(device_, addresses);
  const cudaDataType type = TypeOf(products[0].c);
  const cublasStatus_t status = cublasGemmGroupedBatchedEx(
      blas_, on_b.data(), on_a.data(), cols.data(), rows.data(), depths.data(), ones.data(),
      table.Data() + pitch, type, b_strides.data(), table.Data(), type, a_strides.data(),
      betas.data(), table.Data() + 2 * pitch, type, c_strides.data(), static_cast<int>(count),
      group_sizes.data(), CUBLAS_COMPUTE_32F);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    if (!std::exchange(has_warned_, true))
      JEBENA_WARN << "cuBLAS refuses grouped products here (" << cublasGetStatusString(status)
                  << "), so a slower kernel takes them.";
    return false;
  }
  const auto describe = [count, first = products[0]] {
    return std::to_string(count) + " grouped matrix products, the first of " + ShapeOf(first);
  };
  Check(status, describe);
  launcher_.Queued(describe);
  return true;
}

void Products::Check(cublasStatus_t status, const std::function<std::string()> &describe) const {
  if (status != CUBLAS_STATUS_SUCCESS) launcher_.Fail(describe(), cublasGetStatusString(status));
}

}  // namespace jebena
