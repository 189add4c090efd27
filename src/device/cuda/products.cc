#include "device/cuda/products.h"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "device/cuda/blas_terms.h"
#include "device/device_array.h"
#include "device/matrix_kernels.h"
#include "device/rounded_copies.h"

namespace jebena {
namespace {

// A longer sum is worth splitting over blocks, which cuBLAS does for a lone product only.
constexpr Index kLongestGroupedSum = 8192;
// Up to this many products, such as a layer's heads, each get a launch on the tensor cores.
constexpr Index kMostLoneProducts = 16;

// The grouped call cannot see the addresses, which are in device memory, and its kernels may take
// them to be aligned. Its sizes are 32-bit. In bf16 it appears to have one kernel, for extents that
// 8 divides, and might launch each other product alone.
bool SuitsGroupedCall(const Gemm &product) {
  for (const MatrixRef *matrix : {&product.a, &product.b, &product.c}) {
    if (std::max(matrix->num_rows, matrix->num_cols) * matrix->stride > INT_MAX) return false;
    if (matrix->type == ElementType::kBfloat16 && (matrix->num_rows | matrix->num_cols) % 8 != 0)
      return false;
  }
  return product.a.num_cols > 0 && IsBlasAligned(product);
}

// What the products of one group share.
auto GroupKey(const Gemm &product) {
  const MatrixRef &a = product.a, &b = product.b, &c = product.c;
  return std::tuple{c.num_rows, c.num_cols,   a.num_cols,   a.stride,          b.stride,
                    c.stride,   a.transposed, b.transposed, product.accumulate};
}

}  // namespace

Products::Calls Products::Calls::FromEnvironment() {
  Calls calls;
  const char *list = std::getenv("JEBENA_CUDA_AVOID");
  if (list == nullptr || *list == 0) return calls;
  for (const std::string &item : Split(list, ',')) {
    const std::string name(Trim(item));
    if (name != "grouped" && name != "bias" && name != "bias-gradient" && name != "all")
      JEBENA_ERROR << "JEBENA_CUDA_AVOID may list grouped, bias, bias-gradient or all, but has "
                   << Quoted(name) << ".";
    if (name == "grouped" || name == "all") calls.grouped = false;
    if (name == "bias" || name == "all") calls.bias = false;
    if (name == "bias-gradient" || name == "all") calls.bias_gradient = false;
  }
  return calls;
}

Products::Products(Device &device, Launcher &launcher)
    : device_(device), launcher_(launcher), fused_(launcher) {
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
    const MatrixRef &a = product.a, &c = product.c;
    if (c.num_rows == 0 || (c.num_cols == 0 && product.bias_gradient == nullptr)) continue;
    if (products.size() == 1 || product.bias != nullptr || product.bias_gradient != nullptr ||
        a.num_cols > kLongestGroupedSum) {
      RunAlone(product);
      continue;
    }
    if (a.type != c.type) {
      widening.push_back(product);
      continue;
    }
    Kind &kind = c.type == ElementType::kBfloat16 ? of_bfloat16 : of_float32;
    (calls_.grouped && SuitsGroupedCall(product) ? kind.aligned : kind.others).push_back(product);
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
  if (RunFused(product)) return;
  if (product.bias_gradient != nullptr)
    SumMatrixColumns(device_, a.Transposed(), product.bias_gradient);
  const bool needs_start = product.bias != nullptr || a.num_cols == 0;
  if (needs_start) StartProduct(device_, product);
  if (a.num_cols == 0 || c.num_cols == 0) return;
  const auto describe = [product] { return "a matrix product of " + ShapeOf(product); };
  const float one = 1, beta = needs_start || product.accumulate ? 1 : 0;
  Check(cublasGemmEx_64(blas_, OperationOn(b), OperationOn(a), c.num_cols, c.num_rows, a.num_cols,
                        &one, b.data, TypeOf(b), b.stride, a.data, TypeOf(a), a.stride, &beta,
                        c.data, TypeOf(c), c.stride, ComputeTypeOf(product), CUBLAS_GEMM_DEFAULT),
        describe);
  launcher_.Queued(describe);
}

bool Products::RunFused(const Gemm &product) {
  const MatrixRef &c = product.c;
  const bool adds = product.bias != nullptr && calls_.bias;
  const bool sums =
      product.bias_gradient != nullptr && calls_.bias_gradient && c.type == ElementType::kFloat32;
  if (!(adds || sums) || product.Flops() == 0 || !IsBlasAligned(product)) return false;
  const void *vector = adds ? product.bias : product.bias_gradient;
  std::optional<RoundedCopies> own_copy;
  if (c.type == ElementType::kBfloat16) {
    if (RoundedCopies::Find(device_, product.bias) == nullptr)
      own_copy.emplace(device_, std::vector<FloatSpan>{{product.bias, c.num_cols}});
    vector = RoundedCopies::Find(device_, product.bias);
  }
  if (!IsBlasAligned(vector)) return false;
  if (fused_.Run(product, adds ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_BGRADB, vector))
    return true;
  if (!std::exchange(has_warned_of_fusing_, true))
    JEBENA_WARN << "cuBLASLt has no kernel for a product of " << ShapeOf(product) << " with its "
                << (adds ? "bias" : "bias gradient") << ", so such products take a further pass.";
  return false;
}

// Products of one shape, such as an utterance's heads, form a group. Only the addresses go to the
// device.
bool Products::RunGrouped(std::vector<Gemm> products) {
  std::stable_sort(products.begin(), products.end(),
                   [](const Gemm &x, const Gemm &y) { return GroupKey(x) > GroupKey(y); });
  const Index count = Size(products);
  std::vector<cublasOperation_t> on_a, on_b;
  std::vector<int> rows, cols, depths, group_sizes, a_strides, b_strides, c_strides;
  std::vector<float> ones(count, 1), betas;
  const Index pitch = RoundUp(count, 2);  // Keeps each array of addresses aligned to 16 bytes.
  std::vector<void *> addresses(3 * pitch);
  for (Index i = 0; i < count; ++i) {
    const MatrixRef &a = products[i].a, &b = products[i].b, &c = products[i].c;
    addresses[i] = a.data;
    addresses[pitch + i] = b.data;
    addresses[2 * pitch + i] = c.data;
    if (i > 0 && GroupKey(products[i]) == GroupKey(products[i - 1])) {
      ++group_sizes.back();
      continue;
    }
    group_sizes.push_back(1);
    on_a.push_back(OperationOn(a));
    on_b.push_back(OperationOn(b));
    rows.push_back(static_cast<int>(c.num_rows));
    cols.push_back(static_cast<int>(c.num_cols));
    depths.push_back(static_cast<int>(a.num_cols));
    a_strides.push_back(static_cast<int>(a.stride));
    b_strides.push_back(static_cast<int>(b.stride));
    c_strides.push_back(static_cast<int>(c.stride));
    betas.push_back(products[i].accumulate ? 1 : 0);
  }
  const DeviceArray<void *> table(device_, addresses);
  const cudaDataType type = TypeOf(products[0].c);
  const cublasStatus_t status = cublasGemmGroupedBatchedEx(
      blas_, on_b.data(), on_a.data(), cols.data(), rows.data(), depths.data(), ones.data(),
      table.Data() + pitch, type, b_strides.data(), table.Data(), type, a_strides.data(),
      betas.data(), table.Data() + 2 * pitch, type, c_strides.data(),
      static_cast<int>(group_sizes.size()), group_sizes.data(), CUBLAS_COMPUTE_32F);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) {
    if (!std::exchange(has_warned_of_groups_, true))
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
