#include "device/launch.h"
#include "tensor/tensor.h"

namespace jebena {

namespace kernels {

template <class Element>
struct AddTerm {
  static constexpr Index kRun = 1024;
  Element *sum;
  const Element *term;
  Index count;

  JEBENA_KERNEL(Index task) {
    const Index first = task * kRun;
    lanes.Each(
        Min(count - first, Index{kRun}), [](float x, auto &y) { y += x; }, term + first,
        Updates(sum + first));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Passes(sum, 2);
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
  const Index count = sum.NumElements(), run = kernels::AddTerm<float>::kRun;
  if (sum.Type() == ElementType::kFloat32) {
    Launch(*slot_->device, DivideRoundingUp(count, run), run,
           kernels::AddTerm<float>{sum.Data(), term.Data(), count});
  } else {
    LaunchOnGpu(*slot_->device, DivideRoundingUp(count, run),
                kernels::AddTerm<Bfloat16>{sum.Data<Bfloat16>(), term.Data<Bfloat16>(), count});
  }
}

void Gradient::AddProduct(const MatrixRef &a, const MatrixRef &b, float *bias_gradient) const {
  const bool accumulate = HasTerms();
  if (!accumulate) slot_->sum = NewTerm();
  slot_->device->Multiply({a, b, Sum().AsMatrix(), accumulate, /*bias=*/nullptr, bias_gradient});
}

bool Gradient::HasTerms() const { return static_cast<bool>(slot_->sum); }

Tensor Gradient::Sum() const {
  slot_->sum = HasTerms() ? Writable(std::move(slot_->sum))
                          : Tensor::Zeros(*slot_->device, slot_->shape, slot_->type, slot_->layout);
  return slot_->sum;
}

Tensor Gradient::Take() const { return std::move(slot_->sum); }

}  // namespace jebena
