#include "tensor/saved.h"

#include <algorithm>
#include <utility>

#include "device/launch.h"
#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

template <class From, class To>
struct ConvertSavedElements {
  const From *from;
  To *to;
  JEBENA_KERNEL(Index i) { to[i] = static_cast<float>(from[i]); }
};

}  // namespace kernels

struct SavedValues {
  Tensor whole;  // None from when it shrinks until it is restored.
  Tensor narrowed{};
  std::function<Tensor()> compute{};
};

namespace {

template <class From, class To>
Tensor ConvertSaved(const Tensor &x) {
  const OpScope scope("Saved in bf16");
  Tensor y = Tensor::Empty(x.GetDevice(), x.GetShape(), ElementTypeOf<To>(), x.GetLayout());
  LaunchPerElement(x.GetDevice(), x.NumElements(),
                   kernels::ConvertSavedElements<From, To>{x.Data<From>(), y.Data<To>()});
  return y;
}

void ShrinkSaved(SavedValues *values) {
  if (!values->compute) {
    if (values->whole.Type() != ElementType::kFloat32 ||
        values->whole.GetDevice().ProductType() != ElementType::kBfloat16)
      return;
    values->narrowed = ConvertSaved<float, Bfloat16>(values->whole);
  }
  values->whole = {};
}

Tensor ComputeAgain(const std::function<Tensor()> &compute) {
  const PretendScope scope("Recomputing");  // Its products are not counted as the model's work.
  const Tape discarded;                     // Without a tape, ops would round as in decoding.
  return compute().Detached();
}

}  // namespace

Saved::Saved(const Tensor &x)
    : values_(Tape::IsRecording() ? Tape::InUse().Find(x)
                                  : std::make_shared<SavedValues>(SavedValues{x.Detached()})),
      shape_(x.GetShape()) {}

Tensor Saved::Values() const {
  if (!values_->whole) {
    values_->whole = values_->compute ? ComputeAgain(std::exchange(values_->compute, nullptr))
                                      : ConvertSaved<Bfloat16, float>(values_->narrowed);
  }
  return InOwnShape(values_->whole);
}

Tensor Saved::AsStored() const {
  return values_->narrowed ? InOwnShape(values_->narrowed) : Values();
}

Tensor Saved::InOwnShape(const Tensor &values) const {
  return values.GetShape() == shape_ ? values : values.Alias(shape_);
}

Tensor Recomputable(const Tensor &y, std::function<Tensor()> compute) {
  if (Tape::IsRecording() && !y.GetDevice().IsGpu())
    Tape::InUse().Find(y)->compute = std::move(compute);
  return y;
}

// Two shapes of the same elements share an entry if they have the same frames, and so one layout.
std::shared_ptr<SavedValues> TensorsInUse::Find(const Tensor &x) {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const auto &entry) {
    return entry->whole.AsMatrix().data == x.AsMatrix().data && entry->whole.Dim(0) == x.Dim(0);
  });
  if (found != entries_.rend()) return *found;
  return entries_.emplace_back(std::make_shared<SavedValues>(SavedValues{x.Detached()}));
}

// Last first, since an entry that no op saved may be all that holds an earlier one.
void TensorsInUse::ShrinkIdle() {
  for (Index i = Size(entries_) - 1; i >= 0; --i) {
    if (entries_[i]->whole.IsShared()) continue;
    if (entries_[i].use_count() > 1) ShrinkSaved(entries_[i].get());
    entries_.erase(entries_.begin() + i);
  }
}

}  // namespace jebena
