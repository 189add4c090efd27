#include "device/device.h"

#include "base/error.h"
#include "device/linear_product.h"
#include "device/matrix_kernels.h"
#include "device/profile.h"
#include "device/rounded_copies.h"
#include "device/slab.h"

namespace jebena {
namespace {

struct FinishedTransfer : Transfer {
  std::vector<char> bytes;
  bool HasArrived() const override { return true; }
  const void *Await() const override { return bytes.data(); }
};

// Points `matrix` at a bfloat16 copy of itself, and returns the copy's memory if it is new.
std::shared_ptr<void> RoundToBfloat16(Device &device, MatrixRef *matrix) {
  if (Bfloat16 *kept = RoundedCopies::Find(device, matrix->data)) {
    matrix->data = kept;
    matrix->type = ElementType::kBfloat16;
    return nullptr;
  }
  const MatrixRef stored = matrix->transposed ? matrix->Transposed() : *matrix;
  auto memory = device.Allocate(stored.num_rows * stored.num_cols * sizeof(Bfloat16));
  const MatrixRef copy{memory.get(), ElementType::kBfloat16, stored.num_rows, stored.num_cols,
                       stored.num_cols};
  CopyRounding(device, stored, copy);
  *matrix = matrix->transposed ? copy.Transposed() : copy;
  return memory;
}

}  // namespace

Device::Device(void *memory, Index capacity, const DeviceTraits &traits)
    : memory_(static_cast<char *>(memory)),
      slab_(std::make_unique<Slab>(capacity)),
      traits_(traits) {}

Device::~Device() = default;

std::shared_ptr<void> Device::Allocate(Index bytes) {
  const Index offset = slab_->Allocate(bytes);
  void *memory = nullptr;
  try {
    memory = Claim(offset, bytes);
  } catch (...) {
    slab_->Free(offset, bytes);
    throw;
  }
  return {memory, [this, offset, bytes](void *claimed) {
            Release(claimed);
            slab_->Free(offset, bytes);
          }};
}

std::unique_ptr<Transfer> Device::StartDownload(const void *device_memory, Index bytes) {
  auto transfer = std::make_unique<FinishedTransfer>();
  transfer->bytes.resize(bytes);
  if (bytes > 0) Download(transfer->bytes.data(), device_memory, bytes);
  return transfer;
}

void Device::MultiplyAll(std::vector<Gemm> products) {
  std::vector<std::shared_ptr<void>> rounded;
  for (Gemm &product : products) {
    MatrixRef &a = product.a, &b = product.b, &c = product.c;
    JEBENA_CHECK(a.num_rows == c.num_rows && a.num_cols == b.num_rows && b.num_cols == c.num_cols &&
                 !c.transposed)
        << a.num_rows << "x" << a.num_cols << " times " << b.num_rows << "x" << b.num_cols
        << " into " << c.num_rows << "x" << c.num_cols << " in " << OpScope::Current();
    JEBENA_CHECK(product.bias_gradient == nullptr ||
                 (IsGpu() && a.transposed && product.bias == nullptr));
    CountFlops(product.Flops());
    // A CPU rounds the factors as it reads them.
    if (!IsGpu() || !product.IsInBfloat16()) continue;
    for (MatrixRef *factor : {&a, &b})
      if (factor->type == ElementType::kFloat32) rounded.push_back(RoundToBfloat16(*this, factor));
  }
  RunProducts(products);
}

void Device::Project(const LinearProduct &product) {
  JEBENA_CHECK(!product.weight->IsLowPrecision() && !product.compute_x &&
               product.residual == nullptr);
  Multiply({product.x, std::get<MatrixRef>(product.weight->matrix).Transposed(), product.y,
            /*accumulate=*/false, product.bias});
}

}  // namespace jebena
