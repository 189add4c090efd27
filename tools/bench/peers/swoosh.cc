// Fused Swoosh for the PyTorch peer. icefall takes it from k2, which no registry has for a current
// PyTorch. swoosh.py builds this for the processor that it runs on.
#include <ATen/Parallel.h>
#include <ATen/cpu/vec/vec.h>
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

namespace {

using Vector = at::vec::Vectorized<float>;

// log(1 + e) for e in [0, 1], as the series of 2 atanh(e / (2 + e)). ATen's log1p is slower.
Vector LogOnePlus(const Vector &e) {
  const Vector s = e / (e + Vector(2)), square = s * s;
  Vector sum(2.0f / 13);
  for (const float odd : {11.0f, 9.0f, 7.0f, 5.0f, 3.0f, 1.0f})
    sum = at::vec::fmadd(sum, square, Vector(2 / odd));
  return s * sum;
}

// log(1 + exp(x - shift)) - 0.08 x - offset, and its derivative if that is wanted.
std::vector<at::Tensor> Swoosh(const at::Tensor &input, double shift, double offset,
                               bool with_derivative) {
  const at::Tensor x = input.is_non_overlapping_and_dense() ? input : input.contiguous();
  std::vector<at::Tensor> results{at::empty_like(x)};
  if (with_derivative) results.push_back(at::empty_like(x));
  const float *const in = x.const_data_ptr<float>();
  float *const out = results.front().data_ptr<float>();
  float *const derivative = results.back().data_ptr<float>();
  at::parallel_for(0, x.numel(), 8192, [=](int64_t begin, int64_t end) {
    const Vector zero(0), one(1), slope(0.08f), shifts(shift), offsets(offset);
    const auto compute = [&](int64_t i, int64_t count) __attribute__((always_inline)) {
      const Vector value = Vector::loadu(in + i, count), z = value - shifts;
      const Vector e = z.abs().neg().exp_u20();
      (at::vec::clamp_min(z, zero) + LogOnePlus(e) - slope * value - offsets).store(out + i, count);
      if (with_derivative)
        (Vector::blendv(e, one, z > zero) / (one + e) - slope).store(derivative + i, count);
    };
    int64_t i = begin;
    for (; i + Vector::size() <= end; i += Vector::size()) compute(i, Vector::size());
    if (i < end) compute(i, end - i);
  });
  return results;
}

}  // namespace

TORCH_LIBRARY(jebena_peer, library) { library.def("swoosh", &Swoosh); }
