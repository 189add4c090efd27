#include "nn/ops/offset_table.h"

#include "device/profile.h"
#include "nn/ops/linear.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

// In the slab, lasting tensors would split the ranges that later batches need.
Tensor OutsideTheSlab(const Tensor &tensor) {
  if (!tensor.GetDevice().IsHost()) return tensor;
  const auto values = std::make_shared<std::vector<float>>(tensor.ToHost());
  return Tensor::Constant(tensor.GetDevice(), tensor.GetShape(),
                          std::shared_ptr<const float>(values, values->data()));
}

}  // namespace

OffsetTable ProjectOffsets(const Tensor &offsets, Index zero_offset,
                           const Tensor &position_weight) {
  Device &device = position_weight.GetDevice();
  if (!device.IsGpu()) return {Linear(offsets, position_weight), zero_offset};
  const OpScope scope("EncodeOffsets");
  const Tensor table = Tensor::Empty(device, {position_weight.NumRows(), offsets.NumRows()});
  device.Multiply({position_weight.AsMatrix(), offsets.AsMatrix().Transposed(), table.AsMatrix()});
  const auto backward = [=](const Tensor &d_table) {
    position_weight.Grad().AddProduct(d_table.AsMatrix(), offsets.AsMatrix());
  };
  return {WithBackward(table, {position_weight.Grad()}, backward), zero_offset};
}

OffsetTable KeptOffsets::For(const AttentionLayout &layout,
                             const std::function<OffsetTable(bool)> &project) {
  constexpr Index kMaxElements = Index{1} << 21;
  std::unique_lock lock(mutex_);
  const bool is_first = !kept_.values;
  if (!is_first && kept_.zero_offset >= layout.ZeroOffsetRow()) return kept_;
  lock.unlock();  // A long table must not hold up the threads that the kept one serves.
  OffsetTable table = project(is_first);
  const Index size = table.values.NumElements();
  lock.lock();
  if (size > 0 && size <= kMaxElements && (!kept_.values || table.zero_offset > kept_.zero_offset))
    kept_ = {OutsideTheSlab(table.values), table.zero_offset};
  return table;
}

}  // namespace jebena
