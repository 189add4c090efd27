#include "device/launch.h"
#include "tensor/tensor.h"

namespace jebena {

namespace kernels {

struct AddFloats {
  float *sum;
  const float *term;
  JEBENA_KERNEL(Index i) { sum[i] += term[i]; }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(sum, 2);
  }
};

struct AddActivations {
  View sum, term;
  JEBENA_KERNEL(Index i) { lanes.Row(sum, 0)[i] += lanes.Row(term, 0)[i]; }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(sum.data, 2);
  }
};

}  // namespace kernels

struct GradientSlot {
  Device *device;
  Shape shape;
  ElementType type;
  Layout layout;
  Tensor sum;  // May share its elements with another gradient until one of them is changed.
};

Tensor Tensor::WithGradient() const {
  Tensor tensor = *this;
  tensor.gradient_ = std::make_shared<GradientSlot>(
      GradientSlot{&GetDevice(), GetShape(), Type(), GetLayout(), {}});
  return tensor;
}

Gradient Tensor::Grad() const { return Gradient(gradient_); }

Tensor Gradient::NewTerm() const {
  return Tensor::Empty(*slot_->device, slot_->shape, slot_->type, slot_->layout);
}

void Gradient::Add(Tensor term) const {
  if (!slot_) return;
  JEBENA_CHECK(term.GetShape() == slot_->shape && term.Type() == slot_->type)
      << ShapeText(term.GetShape()) << " added to " << ShapeText(slot_->shape);
  if (!HasTerms()) {
    slot_->sum = term.Detached();
    return;
  }
  if (slot_->sum.IsShared()) std::swap(slot_->sum, term);  // The other may need no copy.
  const Tensor sum = Sum();
  if (sum.Type() == ElementType::kFloat32) {
    LaunchPerElement(*slot_->device, sum.NumElements(),
                     kernels::AddFloats{sum.Data(), term.Data()});
  } else {
    LaunchPerElement(*slot_->device, sum.NumElements(),
                     kernels::AddActivations{sum.GetView(), term.GetView()});
  }
}

void Gradient::AddProduct(const MatrixRef &a, const MatrixRef &b) const {
  const bool accumulate = HasTerms();
  if (!accumulate) slot_->sum = NewTerm();
  slot_->device->Multiply({a, b, Sum().AsMatrix(), accumulate});
}

bool Gradient::HasTerms() const { return static_cast<bool>(slot_->sum); }

Tensor Gradient::Sum() const {
  slot_->sum = HasTerms() ? Writable(std::move(slot_->sum))
                          : Tensor::Zeros(*slot_->device, slot_->shape, slot_->type, slot_->layout);
  return slot_->sum;
}

Tensor Gradient::Take() const { return std::move(slot_->sum); }

}  // namespace jebena
