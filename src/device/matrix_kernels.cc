#include "device/matrix_kernels.h"

#include "base/error.h"
#include "device/launch.h"

namespace jebena {
namespace kernels {

struct RoundRows {
  const float *from;
  Bfloat16 *to;
  Index num_cols, from_stride, to_stride;

  JEBENA_KERNEL(Index i) {
    lanes.For(num_cols, [&](Index j) { to[i * to_stride + j] = from[i * from_stride + j]; });
  }
};

template <class Element>
struct StartRows {
  Element *c;
  const float *bias;
  Index num_cols, stride;
  bool accumulate;

  JEBENA_KERNEL(Index i) {
    Element *row = c + i * stride;
    lanes.For(num_cols, [&](Index j) {
      row[j] = (accumulate ? float{row[j]} : 0.0f) + (bias != nullptr ? bias[j] : 0.0f);
    });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns({c, stride}, num_cols, accumulate ? 2 : 1);
  }
};

}  // namespace kernels

void CopyRounding(Device &device, const MatrixRef &from, const MatrixRef &to) {
  JEBENA_CHECK(from.type == ElementType::kFloat32 && to.type == ElementType::kBfloat16);
  Launch(device, from.num_rows, from.num_cols,
         kernels::RoundRows{static_cast<const float *>(from.data), static_cast<Bfloat16 *>(to.data),
                            from.num_cols, from.stride, to.stride});
}

void StartProduct(Device &device, const Gemm &product) {
  const MatrixRef &c = product.c;
  const auto start = [&](auto *elements) {
    Launch(device, c.num_rows, c.num_cols,
           kernels::StartRows<std::remove_pointer_t<decltype(elements)>>{
               elements, product.bias, c.num_cols, c.stride, product.accumulate});
  };
  if (c.type == ElementType::kBfloat16) return start(static_cast<Bfloat16 *>(c.data));
  start(static_cast<float *>(c.data));
}

}  // namespace jebena
