#include "tensor/tensor.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "device/linear_product.h"
#include "device/matrix_kernels.h"
#include "device/rounded_copies.h"

namespace jebena {

struct Tensor::ConstantState {
  std::optional<PackedWeight> packed;
  std::optional<RoundedCopies> rounded;
  std::recursive_mutex mutex;
  std::map<std::string, Tensor> derived;
};

struct Tensor::Value {
  Device *device;
  Shape shape;
  ElementType type;
  Layout layout;
  std::shared_ptr<void> memory;  // Null if the elements are held in low precision.
  std::shared_ptr<ConstantState> constant{};
};

Index NumElementsOf(const Shape &shape) {
  Index count = 1;
  for (const Index size : shape) {
    // The limit leaves room to count bytes.
    if (size < 0 || __builtin_mul_overflow(count, size, &count) || count > Index{1} << 56)
      JEBENA_ERROR << "No tensor can have the shape " << ShapeText(shape) << ".";
  }
  return count;
}

std::string ShapeText(const Shape &shape) {
  std::string text;
  for (const Index size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor &) = default;
Tensor::Tensor(Tensor &&) noexcept = default;
Tensor &Tensor::operator=(const Tensor &) = default;
Tensor &Tensor::operator=(Tensor &&) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::Empty(Device &device, Shape shape, ElementType type, Layout layout) {
  JEBENA_CHECK(!layout || (!shape.empty() && shape[0] == layout.NumFrames())) << ShapeText(shape);
  auto memory = device.Allocate(NumElementsOf(shape) * ElementSize(type));
  Tensor tensor;
  tensor.value_ = std::make_shared<Value>(
      Value{&device, std::move(shape), type, std::move(layout), std::move(memory)});
  return tensor;
}

Tensor Tensor::Zeros(Device &device, Shape shape, ElementType type, Layout layout) {
  Tensor tensor = Empty(device, std::move(shape), type, std::move(layout));
  device.Clear(tensor.value_->memory.get(), tensor.NumBytes());
  return tensor;
}

Tensor Tensor::Frames(const Layout &layout, Shape frame_shape) {
  frame_shape.insert(frame_shape.begin(), layout.NumFrames());
  Device &device = layout.GetDevice();
  return Empty(device, std::move(frame_shape), device.ActivationType(), layout);
}

Tensor Tensor::EmptyLike(const Tensor &other) {
  return Empty(other.GetDevice(), other.GetShape(), other.Type(), other.GetLayout());
}

Tensor Tensor::EmptyLike(const Tensor &other, Index num_cols) {
  Shape shape = other.GetShape();
  shape.back() = num_cols;
  return Empty(other.GetDevice(), shape, other.GetDevice().ActivationType(), other.GetLayout());
}

Tensor Tensor::Activations(Device &device, const Shape &shape, const std::vector<float> &values,
                           const Layout &layout) {
  Tensor tensor = Empty(device, shape, device.ActivationType(), layout);
  tensor.Upload(values);
  return tensor;
}

Tensor Tensor::Pack(Device &device, const std::vector<Matrix> &utterances, Index num_cols) {
  std::vector<Index> lengths;
  for (const Matrix &utterance : utterances) {
    JEBENA_CHECK(utterance.NumRows() == 0 || utterance.NumCols() == num_cols)
        << utterance.NumCols() << " columns, not " << num_cols;
    lengths.push_back(utterance.NumRows());
  }
  const Layout layout(device, lengths);
  Tensor packed = Empty(device, {layout.NumFrames(), num_cols}, ElementType::kFloat32, layout);
  for (Index u = 0; u < Size(utterances); ++u)
    device.Upload(packed.Data() + layout.Begin(u) * num_cols, utterances[u].Data(),
                  utterances[u].NumElements() * ElementSize(packed.Type()));
  return packed;
}

Tensor Tensor::Constant(Device &device, const Shape &shape,
                        const std::shared_ptr<const float> &host_values) {
  Tensor tensor;
  if (device.IsHost()) {
    tensor.value_ = std::make_shared<Value>(Value{
        &device, shape, ElementType::kFloat32, {}, std::const_pointer_cast<float>(host_values)});
  } else {
    tensor = Empty(device, shape);
    tensor.UploadAs(ElementType::kFloat32, host_values.get());
  }
  return tensor.AsConstant();
}

Tensor Tensor::Constant(Device &device, const Shape &shape, const PackedWeight &weight) {
  if (!device.IsHost()) return FromHost(device, shape, weight.Unpack()).AsConstant();
  Tensor tensor = Constant(device, shape, std::shared_ptr<const float>());
  tensor.value_->constant->packed = weight;
  return tensor;
}

Tensor Tensor::AsConstant() const {
  Value value = GetValue();
  if (!value.constant) {
    value.constant = std::make_shared<ConstantState>();
    if (GetDevice().IsGpu() && Type() == ElementType::kFloat32)
      value.constant->rounded.emplace(GetDevice(), std::vector<FloatSpan>{{Data(), NumElements()}});
  }
  Tensor constant;
  constant.value_ = std::make_shared<Value>(std::move(value));
  return constant;
}

bool Tensor::IsConstant() const { return GetValue().constant != nullptr; }

const PackedWeight *Tensor::Packed() const {
  const ConstantState *constant = GetValue().constant.get();
  return constant != nullptr && constant->packed ? &*constant->packed : nullptr;
}

const Int8Matrix *Tensor::AsInt8() const {
  return Packed() != nullptr ? std::get_if<Int8Matrix>(&Packed()->matrix) : nullptr;
}

Tensor Tensor::Derived(const std::string &key, const std::function<Tensor()> &derive) const {
  ConstantState *constant = GetValue().constant.get();
  if (constant == nullptr) return derive();
  const std::lock_guard lock(constant->mutex);
  Tensor &derived = constant->derived[key];
  if (!derived) derived = derive().AsConstant();
  return derived;
}

void *Tensor::Memory() const {
  const PackedWeight *packed = Packed();
  if (packed == nullptr) return value_->memory.get();
  return Derived("floats", [&] { return FromHost(GetDevice(), GetShape(), packed->Unpack()); })
      .Memory();
}

std::vector<Matrix> Tensor::Unpack() const {
  const Layout &layout = GetLayout();
  const Index num_cols = NumElementsOf(Shape(GetShape().begin() + 1, GetShape().end()));
  const bool is_at_hand = GetDevice().IsHost();
  const std::vector<float> copy = is_at_hand ? std::vector<float>() : ToHost();
  const float *values = is_at_hand ? Data() : copy.data();
  std::vector<Matrix> utterances;
  for (Index u = 0; u < layout.NumUtterances(); ++u) {
    Matrix &utterance = utterances.emplace_back(layout.Length(u), num_cols);
    std::copy_n(values + layout.Begin(u) * num_cols, utterance.NumElements(), utterance.Data());
  }
  return utterances;
}

void Tensor::UploadAs(ElementType type, const void *values) const {
  JEBENA_CHECK(!GetValue().constant);
  if (type != ElementType::kFloat32 || Type() != ElementType::kBfloat16)
    return GetDevice().Upload(CheckedData(type), values, NumBytes());
  std::vector<Bfloat16> rounded(NumElements());
  std::copy_n(static_cast<const float *>(values), rounded.size(), rounded.begin());
  Upload(rounded);
}

void Tensor::DownloadAs(ElementType type, void *values) const {
  if (type != ElementType::kFloat32 || Type() != ElementType::kBfloat16)
    return GetDevice().Download(values, CheckedData(type), NumBytes());
  const std::vector<Bfloat16> stored = ToHost<Bfloat16>();
  std::copy(stored.begin(), stored.end(), static_cast<float *>(values));
}

const Tensor::Value &Tensor::GetValue() const {
  JEBENA_CHECK(value_);
  return *value_;
}

Device &Tensor::GetDevice() const { return *GetValue().device; }
const Shape &Tensor::GetShape() const { return GetValue().shape; }
const Layout &Tensor::GetLayout() const { return GetValue().layout; }
ElementType Tensor::Type() const { return GetValue().type; }
Index Tensor::NumElements() const { return NumElementsOf(GetShape()); }
Index Tensor::NumBytes() const { return NumElements() * ElementSize(Type()); }
Index Tensor::NumCols() const { return GetShape().empty() ? 1 : GetShape().back(); }

Index Tensor::Dim(Index axis) const {
  JEBENA_CHECK(axis >= 0 && axis < Size(GetShape())) << axis << " of " << ShapeText(GetShape());
  return GetShape()[axis];
}

Index Tensor::NumRows() const {
  const Shape &shape = GetShape();
  Index count = 1;
  for (Index axis = 0; axis + 1 < Size(shape); ++axis) count *= shape[axis];
  return count;
}

void *Tensor::CheckedData(ElementType type) const {
  JEBENA_CHECK(Type() == type);
  return Memory();
}

View Tensor::GetView(Index first_col) const {
  if (!value_) return {};
  char *data = static_cast<char *>(CheckedData(GetDevice().ActivationType()));
  return {data + first_col * ElementSize(Type()), NumCols()};
}

MatrixRef Tensor::AsMatrix() const { return {Memory(), Type(), NumRows(), NumCols(), NumCols()}; }

MatrixRef Tensor::AsFactor() const {
  MatrixRef factor = AsMatrix();
  factor.precision = GetDevice().ProductType();
  return factor;
}

Tensor Tensor::Clone() const {
  Tensor copy = EmptyLike(*this);
  GetDevice().Copy(copy.value_->memory.get(), Memory(), NumBytes());
  return copy;
}

Tensor Tensor::Alias(Shape shape) const {
  JEBENA_CHECK_EQ(NumElementsOf(shape), NumElements());
  Value value = GetValue();
  if (value.layout && (shape.empty() || shape[0] != Dim(0))) value.layout = {};
  value.shape = std::move(shape);
  Tensor alias;
  alias.value_ = std::make_shared<Value>(std::move(value));
  return alias;
}

Tensor Tensor::Detached() const {
  Tensor detached;
  detached.value_ = value_;
  return detached;
}

Tensor Tensor::InActivationType() const {
  Device &device = GetDevice();
  if (Type() == device.ActivationType()) return Detached();
  Tensor rounded = Empty(device, GetShape(), device.ActivationType(), GetLayout());
  CopyRounding(device, AsMatrix(), rounded.AsMatrix());
  return rounded;
}

bool Tensor::IsShared() const {
  return value_.use_count() > 1 || GetValue().memory.use_count() > 1 || value_->constant;
}

Tensor Writable(Tensor tensor) { return tensor.IsShared() ? tensor.Clone() : std::move(tensor); }

}  // namespace jebena
