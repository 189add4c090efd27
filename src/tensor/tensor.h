#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/matrix.h"
#include "device/device.h"
#include "tensor/layout.h"

namespace jebena {

using Shape = std::vector<Index>;

Index NumElementsOf(const Shape &shape);
std::string ShapeText(const Shape &shape);

class Gradient;
struct GradientSlot;
struct Int8Matrix;
struct PackedWeight;

// A dense row-major array on a device. Copies share the elements.
//
// With a layout, the first axis holds the utterances of a batch end to end, with no padding:
// [frames, channels], or [frames, bins, channels] for an image. As a matrix, a tensor has its last
// axis as columns and all others as rows. Activations and their gradients have the device's
// activation type; parameters and statistics are float32.
class Tensor {
 public:
  Tensor();  // No tensor at all; false in a condition.
  Tensor(const Tensor &);
  Tensor(Tensor &&) noexcept;
  Tensor &operator=(const Tensor &);
  Tensor &operator=(Tensor &&) noexcept;
  ~Tensor();

  // These leave the elements uninitialised, unless they say otherwise.
  static Tensor Empty(Device &device, Shape shape, ElementType type = ElementType::kFloat32,
                      Layout layout = {});
  static Tensor Zeros(Device &device, Shape shape, ElementType type = ElementType::kFloat32,
                      Layout layout = {});
  // Activations of shape [layout's frames, frame_shape...].
  static Tensor Frames(const Layout &layout, Shape frame_shape);
  static Tensor EmptyLike(const Tensor &other);
  // Activations like `other`, but for the size of the last axis.
  static Tensor EmptyLike(const Tensor &other, Index num_cols);

  template <class Element>
  static Tensor FromHost(Device &device, const Shape &shape, const std::vector<Element> &values,
                         const Layout &layout = {}) {
    Tensor tensor = Empty(device, shape, ElementTypeOf<Element>(), layout);
    tensor.Upload(values);
    return tensor;
  }
  // Rounded to the device's activation type.
  static Tensor Activations(Device &device, const Shape &shape, const std::vector<float> &values,
                            const Layout &layout = {});
  // The matrices end to end, as float32 [frames, num_cols]. One with no rows may have any width.
  static Tensor Pack(Device &device, const std::vector<Matrix> &utterances, Index num_cols);

  // A float32 parameter that is not trained, which nothing may write to. The CPU reads it where it
  // is.
  static Tensor Constant(Device &device, const Shape &shape,
                         const std::shared_ptr<const float> &host_values);
  // The same for a matrix in low precision, which Linear multiplies by as it is on the CPU. Other
  // ops and other devices see the floats that it stands for.
  static Tensor Constant(Device &device, const Shape &shape, const PackedWeight &weight);

  explicit operator bool() const { return value_ != nullptr; }

  Device &GetDevice() const;
  const Shape &GetShape() const;
  const Layout &GetLayout() const;
  ElementType Type() const;
  Index Dim(Index axis) const;
  Index NumElements() const;
  Index NumRows() const;
  Index NumCols() const;

  // For kernels. Data checks the element type; GetView checks that these are activations, and is
  // null for no tensor.
  template <class Element = float>
  Element *Data() const {
    return static_cast<Element *>(CheckedData(ElementTypeOf<Element>()));
  }
  View GetView(Index first_col = 0) const;
  MatrixRef AsMatrix() const;
  // The same for a large product of a model, which is then taken in the device's product type.
  MatrixRef AsFactor() const;

  // Floats stand for bfloat16 elements too.
  template <class Element>
  void Upload(const std::vector<Element> &values) const {
    JEBENA_CHECK_EQ(Size(values), NumElements());
    UploadAs(ElementTypeOf<Element>(), values.data());
  }
  template <class Element = float>
  std::vector<Element> ToHost() const {
    std::vector<Element> values(NumElements());
    DownloadAs(ElementTypeOf<Element>(), values.data());
    return values;
  }
  // The inverse of Pack; all axes but the first become columns.
  std::vector<Matrix> Unpack() const;

  // These four are not recorded on the tape, and their results take no gradient.
  Tensor Clone() const;
  // The same elements under another shape. The layout stays if the first axis does.
  Tensor Alias(Shape shape) const;
  Tensor Detached() const;
  // A float32 weight as products with activations read it, to spare each of many the rounding.
  Tensor InActivationType() const;

  bool IsConstant() const;
  // Null unless this is a constant that is held in low precision, or in integers.
  const PackedWeight *Packed() const;
  const Int8Matrix *AsInt8() const;
  // derive(), which of a constant is computed only once for each key, and is itself a constant.
  Tensor Derived(const std::string &key, const std::function<Tensor()> &derive) const;

  // Whether another tensor sees these elements.
  bool IsShared() const;

  // The same elements, as a tensor that collects a gradient of its own.
  Tensor WithGradient() const;
  Gradient Grad() const;

 private:
  struct Value;
  struct ConstantState;
  const Value &GetValue() const;
  Tensor AsConstant() const;
  void *Memory() const;
  void *CheckedData(ElementType type) const;
  Index NumBytes() const;
  void UploadAs(ElementType type, const void *values) const;
  void DownloadAs(ElementType type, void *values) const;

  std::shared_ptr<const Value> value_;
  std::shared_ptr<GradientSlot> gradient_;
};

// Where the gradient of a tensor collects. It does not keep the tensor's elements alive, so a
// backward function that needs no more of its input than this lets the input be freed.
class Gradient {
 public:
  Gradient() = default;

  // False for a tensor that takes no gradient; then only Add may be called.
  explicit operator bool() const { return slot_ != nullptr; }
  bool operator==(const Gradient &other) const { return slot_ == other.slot_; }

  // An uninitialised tensor of the right shape, to be filled and passed to Add.
  Tensor NewTerm() const;
  // The first term is kept as it is, with no copy and no pass over memory.
  void Add(Tensor term) const;
  // Adds the product a b, which has the shape of the tensor as a matrix. `bias_gradient` is Gemm's.
  void AddProduct(const MatrixRef &a, const MatrixRef &b, float *bias_gradient = nullptr) const;

  bool HasTerms() const;
  // The sum so far (zeros if there is no term), which the caller may change in place. Let go of it
  // before the next call, which would take it for shared and go on with a copy.
  Tensor Sum() const;
  // Removes the sum and returns it; no tensor if there is no term.
  Tensor Take() const;

 private:
  friend class Tensor;
  explicit Gradient(std::shared_ptr<GradientSlot> slot) : slot_(std::move(slot)) {}

  std::shared_ptr<GradientSlot> slot_;
};

// `tensor` itself if nothing else sees its elements, else a copy: safe to change in place.
Tensor Writable(Tensor tensor);

}  // namespace jebena
