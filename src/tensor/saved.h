#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tensor/tensor.h"

// What backward functions keep of the forward pass is most of a training step's memory. A tensor
// that they keep through `Saved` shrinks as soon as nothing else holds it: to nothing if it is
// `Recomputable`, and else to bfloat16 on a device that multiplies in that type.

namespace jebena {

struct SavedValues;

// An op's input, kept for its backward function. All ops that save one tensor share one copy.
class Saved {
 public:
  Saved() = default;
  explicit Saved(const Tensor &x);

  explicit operator bool() const { return values_ != nullptr; }

  // The tensor in its own type. It takes no gradient, and is restored once for all who saved it.
  Tensor Values() const;
  // The same for Device::Multiply, which takes bfloat16 as it is.
  Tensor AsStored() const;

 private:
  Tensor InOwnShape(const Tensor &values) const;

  std::shared_ptr<SavedValues> values_;
  Shape shape_;
};

// Returns y, which ops that save it will not keep: compute() gives it again in the backward pass.
// `compute` captures by value, and activations as `Saved`. It may call any ops, whose random draws
// repeat because they are functions of the context. Its ops leave nothing on the tape.
// A GPU keeps y all the same, since its time goes into passes over memory.
Tensor Recomputable(const Tensor &y, std::function<Tensor()> compute);

// function(x), as a Recomputable that follows from x.
template <class Function>
Tensor Recompute(const Tensor &x, const Function &function) {
  return Recomputable(function(x),
                      [function, saved = Saved(x)] { return function(saved.Values()); });
}

// A tape's saved tensors that the forward pass may still be using.
class TensorsInUse {
 public:
  // The entry for the elements of x, which is made if there is none.
  std::shared_ptr<SavedValues> Find(const Tensor &x);
  // Shrinks and forgets those that nothing else holds any more.
  void ShrinkIdle();
  void Clear() { entries_.clear(); }

 private:
  std::vector<std::shared_ptr<SavedValues>> entries_;
};

}  // namespace jebena
