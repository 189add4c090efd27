#include "nn/ops/shape_ops.h"

#include <algorithm>

#include "device/launch.h"
#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct TransposeMatrices {
  const float *x;
  float *y;
  Index num_rows, num_cols;

  JEBENA_KERNEL(Index output_row) {
    const float *column = x + output_row / num_cols * num_rows * num_cols + output_row % num_cols;
    lanes.For(num_rows, [&](Index i) { y[output_row * num_rows + i] = column[i * num_cols]; });
  }
};

// y = [head | tail], where a null part is zero. Both parts are indexed by y's columns.
struct SpliceChannels {
  View head, tail, y;
  Index head_size;

  JEBENA_KERNEL(Index t) {
    Copy(head, t, 0, head_size, lanes);
    Copy(tail, t, head_size, y.stride - head_size, lanes);
  }

  template <class Lanes>
  JEBENA_DEVICE void Copy(View part, Index t, Index first, Index count, Lanes lanes) const {
    auto *to = lanes.Row(y, t) + first;
    if (part.data == nullptr)
      return lanes.Each(
          count, [](float &b) { b = 0; }, Writes(to));
    lanes.Each(
        count, [](float a, float &b) { b = a; }, lanes.Row(part, t) + first, Writes(to));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(head, head_size);
    traffic.Columns(tail, y.stride - head_size);
  }
};

}  // namespace kernels

namespace {

Tensor Splice(const Tensor &head, const Tensor &tail, Index head_size, const Tensor &y) {
  Launch(y.GetDevice(), y.NumRows(), y.NumCols(),
         kernels::SpliceChannels{head.GetView(), tail.GetView(), y.GetView(), head_size});
  return y;
}

Tensor TransposeAnew(const Tensor &weight, Index num_rows, Index num_cols) {
  const OpScope scope("TransposeEach");
  const Index num_matrices = weight.NumElements() / (num_rows * num_cols);
  JEBENA_CHECK_EQ(num_matrices * num_rows * num_cols, weight.NumElements());
  const Tensor y = Tensor::Empty(weight.GetDevice(), {num_matrices, num_cols, num_rows});
  Launch(y.GetDevice(), y.NumRows(), num_rows,
         kernels::TransposeMatrices{weight.Data(), y.Data(), num_rows, num_cols});
  return WithBackward(y, {weight.Grad()}, [=](const Tensor &dy) {
    weight.Grad().Add(TransposeEach(dy, dy.Dim(1), dy.Dim(2)).Alias(weight.GetShape()));
  });
}

}  // namespace

Tensor Reshape(const Tensor &x, const Shape &shape) {
  return WithBackward(
      x.Alias(shape), {x.Grad()},
      [dx = x.Grad(), old_shape = x.GetShape()](const Tensor &dy) { dx.Add(dy.Alias(old_shape)); });
}

// A constant is transposed once, and not for every chunk of a stream.
Tensor TransposeEach(const Tensor &weight, Index num_rows, Index num_cols) {
  return weight.Derived("transposed " + ShapeText({num_rows, num_cols}),
                        [&] { return TransposeAnew(weight, num_rows, num_cols); });
}

Tensor ResizeChannels(const Tensor &x, Index num_channels, const Tensor &fill) {
  if (num_channels == x.NumCols()) return x;
  const OpScope scope("ResizeChannels");
  JEBENA_CHECK(!fill || (fill.NumRows() == x.NumRows() && fill.NumCols() == num_channels));
  const Index kept = std::min(num_channels, x.NumCols());
  const Gradient dx = x.Grad(), d_fill = fill.Grad();
  return WithBackward(Splice(x, fill, kept, Tensor::EmptyLike(x, num_channels)), {dx, d_fill},
                      [=](const Tensor &dy) {
                        if (dx) dx.Add(Splice(dy, {}, kept, dx.NewTerm()));
                        if (d_fill) d_fill.Add(Splice({}, dy, kept, d_fill.NewTerm()));
                      });
}

}  // namespace jebena
