#include "device/cuda/fused_products.h"

#include <memory>
#include <type_traits>

#include "device/cuda/blas_terms.h"

namespace jebena {
namespace {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;

// The descriptors of one product.
class Description {
 public:
  Description(const Launcher &launcher, const Gemm &product, cublasLtEpilogue_t epilogue,
              const void *vector, std::uint64_t workspace_bytes)
      : launcher_(launcher), a_(Layout(product.a)), b_(Layout(product.b)), c_(Layout(product.c)) {
    cublasLtMatmulDesc_t operation = nullptr;
    Check(cublasLtMatmulDescCreate(&operation, ComputeTypeOf(product), CUDA_R_32F));
    operation_.reset(operation);
    Set(CUBLASLT_MATMUL_DESC_TRANSA, std::int32_t{OperationOn(product.b)});
    Set(CUBLASLT_MATMUL_DESC_TRANSB, std::int32_t{OperationOn(product.a)});
    Set(CUBLASLT_MATMUL_DESC_EPILOGUE, std::uint32_t{epilogue});
    Set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, vector);

    cublasLtMatmulPreference_t preference = nullptr;
    Check(cublasLtMatmulPreferenceCreate(&preference));
    preference_.reset(preference);
    Set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    // Partial sums stay in float32, and are added in a fixed order.
    Set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
        std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    for (const auto alignment :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      Set(alignment, kBlasAlignment);
  }

  bool FindKernel(cublasLtHandle_t handle) {
    int count = 0;
    return cublasLtMatmulAlgoGetHeuristic(handle, operation_.get(), b_.get(), a_.get(), c_.get(),
                                          c_.get(), preference_.get(), 1, &found_,
                                          &count) == CUBLAS_STATUS_SUCCESS &&
           count > 0;
  }

  cublasStatus_t Start(cublasLtHandle_t handle, const Gemm &product, void *workspace,
                       std::size_t workspace_bytes) const {
    const float one = 1, beta = product.accumulate ? 1 : 0;
    return cublasLtMatmul(handle, operation_.get(), &one, product.b.data, b_.get(), product.a.data,
                          a_.get(), &beta, product.c.data, c_.get(), product.c.data, c_.get(),
                          &found_.algo, workspace, workspace_bytes, launcher_.Stream());
  }

 private:
  void Check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS)
      launcher_.Fail("describing a product to cuBLASLt", cublasGetStatusString(status));
  }

  Owned<cublasLtMatrixLayout_t> Layout(const MatrixRef &matrix) const {
    const MatrixRef stored = matrix.transposed ? matrix.Transposed() : matrix;
    cublasLtMatrixLayout_t layout = nullptr;
    Check(cublasLtMatrixLayoutCreate(&layout, TypeOf(stored), stored.num_cols, stored.num_rows,
                                     stored.stride));
    return {layout, &cublasLtMatrixLayoutDestroy};
  }

  template <class Value>
  void Set(cublasLtMatmulDescAttributes_t attribute, Value value) const {
    Check(cublasLtMatmulDescSetAttribute(operation_.get(), attribute, &value, sizeof(Value)));
  }
  template <class Value>
  void Set(cublasLtMatmulPreferenceAttributes_t attribute, Value value) const {
    Check(
        cublasLtMatmulPreferenceSetAttribute(preference_.get(), attribute, &value, sizeof(Value)));
  }

  const Launcher &launcher_;
  Owned<cublasLtMatrixLayout_t> a_, b_, c_;
  Owned<cublasLtMatmulDesc_t> operation_{nullptr, &cublasLtMatmulDescDestroy};
  Owned<cublasLtMatmulPreference_t> preference_{nullptr, &cublasLtMatmulPreferenceDestroy};
  cublasLtMatmulHeuristicResult_t found_{};
};

}  // namespace

FusedProducts::FusedProducts(Launcher &launcher) : launcher_(launcher) {
  const cublasStatus_t status = cublasLtCreate(&handle_);
  if (status != CUBLAS_STATUS_SUCCESS)
    launcher.Fail("starting cuBLASLt", cublasGetStatusString(status));
}

FusedProducts::~FusedProducts() {
  cudaFree(workspace_);
  cublasLtDestroy(handle_);
}

// It comes out of the headroom beside the slab. If another program has taken that, cuBLASLt chooses
// among the kernels that need none.
void FusedProducts::ClaimWorkspace() {
  constexpr std::uint64_t kBytes = 32 << 20;  // What NVIDIA advises for Hopper.
  has_claimed_ = true;
  if (cudaMalloc(&workspace_, kBytes) == cudaSuccess) {
    workspace_bytes_ = kBytes;
  } else {
    workspace_ = nullptr;
  }
}

bool FusedProducts::Run(const Gemm &product, cublasLtEpilogue_t epilogue, const void *vector) {
  if (!has_claimed_) ClaimWorkspace();
  Description description(launcher_, product, epilogue, vector, workspace_bytes_);
  if (!description.FindKernel(handle_)) return false;
  const cublasStatus_t status = description.Start(handle_, product, workspace_, workspace_bytes_);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH ||
      status == CUBLAS_STATUS_INVALID_VALUE)
    return false;
  const auto describe = [product] { return "cuBLASLt's product of " + ShapeOf(product); };
  if (status != CUBLAS_STATUS_SUCCESS) launcher_.Fail(describe(), cublasGetStatusString(status));
  launcher_.Queued(describe);
  return true;
}

}  // namespace jebena
