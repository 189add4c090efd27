#include "model/zipformer/ops/parameter_limits.h"

#include "device/launch.h"
#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct SteerGradient {
  const float *values;
  float *gradient;
  float low, high, scale;

  JEBENA_KERNEL(Index i) {
    const float g = gradient[i], value = values[i];
    const bool is_outward = g > 0 ? value < low : value > high;
    gradient[i] = (is_outward ? -scale : scale) * g;
  }
};

}  // namespace kernels

namespace {

Tensor SteerGradient(const Tensor &parameter, float low, float high, float scale) {
  const OpScope scope("LimitParameter");
  return WithBackward(parameter, {parameter.Grad()}, [=](Tensor dy) {
    Tensor g = Writable(std::move(dy));
    LaunchPerElement(g.GetDevice(), g.NumElements(),
                     kernels::SteerGradient{parameter.Data(), g.Data(), low, high, scale});
    parameter.Grad().Add(std::move(g));
  });
}

}  // namespace

Tensor LimitParameter(const Tensor &parameter, float low, float high) {
  return SteerGradient(parameter, low, high, 1);
}

Tensor ScaleParameterGradient(const Tensor &parameter, float scale) {
  return SteerGradient(parameter, -INFINITY, INFINITY, scale);
}

}  // namespace jebena
