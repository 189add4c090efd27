#include "nn/ops/activations.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/masks.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// A function's value and slope both follow from x and e = Exponential(x).
struct SwooshFunction {  // softplus(z) = max(z, 0) + ln(1 + e^-|z|)
  float shift, offset;
  JEBENA_INLINE float Exponential(float x) const { return Decay(x - shift); }
  JEBENA_INLINE float Value(float x, float e) const {
    return Log1pOfFraction(e) + (Max(x - shift, 0.0f) - (0.08f * x + offset));
  }
  // sigmoid(z) = 1/2 + sign(z) (1 / (1 + e) - 1/2)
  JEBENA_INLINE float Slope(float x, float e) const {
    return copysignf(1 / (1 + e) - 0.5f, x - shift) + (0.5f - 0.08f);
  }
};

struct IdentityFunction {
  JEBENA_INLINE float Exponential(float /*x*/) const { return 0; }
  JEBENA_INLINE float Value(float x, float /*e*/) const { return x; }
  JEBENA_INLINE float Slope(float /*x*/, float /*e*/) const { return 1; }
};

struct ReluFunction : IdentityFunction {
  JEBENA_INLINE float Value(float x, float /*e*/) const { return Max(x, 0.0f); }
  JEBENA_INLINE float Slope(float x, float /*e*/) const { return x > 0 ? 1.0f : 0.0f; }
};

struct SigmoidFunction {
  JEBENA_INLINE float Exponential(float x) const { return Exp(-x); }
  JEBENA_INLINE float Value(float /*x*/, float e) const { return 1 / (1 + e); }
  JEBENA_INLINE float Slope(float x, float e) const { return Value(x, e) * (1 - Value(x, e)); }
};

struct SwishFunction : SigmoidFunction {
  JEBENA_INLINE float Value(float x, float e) const { return x / (1 + e); }
  JEBENA_INLINE float Slope(float x, float e) const {
    const float gate = 1 / (1 + e);
    return gate * (1 + x * (1 - gate));
  }
};

struct TanhFunction {
  JEBENA_INLINE float Exponential(float x) const { return Exp(2 * x); }
  JEBENA_INLINE float Value(float /*x*/, float e) const { return 1 - 2 / (1 + e); }
  JEBENA_INLINE float Slope(float x, float e) const { return 1 - Value(x, e) * Value(x, e); }
};

struct UnitScales {
  JEBENA_INLINE UnitScales ForFrame(Index /*t*/) const { return {}; }
  JEBENA_INLINE float operator[](Index /*c*/) const { return 1; }
};

// Forward, y = scale f(x). Backward, y is a gradient, and is multiplied by scale f'(x). A task is
// a frame if there is a mask, and else any run of elements.
template <class Function, bool kBackward, class Rows>
struct Activate {
  Function function;
  View x, y;
  Index num_elements;
  Rows mask;

  JEBENA_KERNEL(Index t) {
    const auto *from = lanes.Row(x, t);
    auto *to = lanes.Row(y, t);
    const auto scales = mask.ForFrame(t);
    lanes.ForInTwoSteps(
        Min(x.stride, num_elements - t * x.stride),
        [&](Index c) { return function.Exponential(from[c]); },
        [&](Index c, float e) {
          const float result =
              kBackward ? to[c] * function.Slope(from[c], e) : function.Value(from[c], e);
          to[c] = scales[c] * result;
        });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    if (kBackward) traffic.Passes(y.data, 2);
  }
};

template <class Function>
struct ApplyGate {
  View value, gate, y;

  JEBENA_KERNEL(Index t) {
    const auto *a = lanes.Row(value, t), *s = lanes.Row(gate, t);
    lanes.ForInTwoSteps(
        y.stride, [&](Index c) { return Function().Exponential(s[c]); },
        [&](Index c, float e) { lanes.Row(y, t)[c] = a[c] * Function().Value(s[c], e); });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    for (const View part : {value, gate}) traffic.Columns(part, y.stride);
  }
};

template <class Function, bool kAccumulates>
struct ApplyGateBackward {
  View value, gate, dy, d_value, d_gate;

  JEBENA_KERNEL(Index t) {
    const auto *a = lanes.Row(value, t), *s = lanes.Row(gate, t), *g = lanes.Row(dy, t);
    auto *da = lanes.Row(d_value, t), *ds = lanes.Row(d_gate, t);
    lanes.ForInTwoSteps(
        dy.stride, [&](Index c) { return Function().Exponential(s[c]); },
        [&](Index c, float e) {
          const float for_value = g[c] * Function().Value(s[c], e),
                      for_gate = g[c] * a[c] * Function().Slope(s[c], e);
          da[c] = kAccumulates ? da[c] + for_value : for_value;
          ds[c] = kAccumulates ? ds[c] + for_gate : for_gate;
        });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    for (const View part : {value, gate}) traffic.Columns(part, dy.stride);
    for (const View part : {d_value, d_gate})
      traffic.Columns(part, dy.stride, kAccumulates ? 2 : 1);
  }
};

}  // namespace kernels

namespace {

template <bool kBackward, class Function, class Rows>
void LaunchActivation(Function function, const Tensor &x, const Tensor &y, Rows mask) {
  const Index run = std::is_same_v<Rows, kernels::UnitScales> ? 1024 : Max<Index>(x.NumCols(), 1);
  Launch(x.GetDevice(), DivideRoundingUp(x.NumElements(), run), run,
         kernels::Activate<Function, kBackward, Rows>{
             function, {x.GetView().data, run}, {y.GetView().data, run}, x.NumElements(), mask});
}

kernels::UnitScales ChannelMaskFor(const Tensor & /*x*/, std::nullptr_t /*mask*/) { return {}; }

template <class Function, class Mask = std::nullptr_t>
Tensor Activate(const char *name, Tensor x, Function function, const Mask &mask = {}) {
  const OpScope scope(name);
  const auto apply = [=](const Tensor &input, Tensor y) {
    LaunchActivation<false>(function, input, y, ChannelMaskFor(input, mask));
    return y;
  };
  if (!Tape::IsRecording()) return apply(x, x.IsShared() ? Tensor::EmptyLike(x) : x.Detached());
  const Saved saved(x);
  const auto compute = [=] { return apply(saved.Values(), Tensor::EmptyLike(saved.Values())); };
  return WithBackward(Recomputable(compute(), compute), {x.Grad()}, [=, dx = x.Grad()](Tensor dy) {
    const Tensor input = saved.Values();
    Tensor term = Writable(std::move(dy));
    LaunchActivation<true>(function, input, term, ChannelMaskFor(input, mask));
    dx.Add(std::move(term));
  });
}

// Adds to the gradient's channels in place. A tensor that takes no gradient gets a throw-away one.
Tensor GradientToAddTo(const Gradient &gradient, const Tensor &x) {
  return gradient ? gradient.Sum() : Tensor::Zeros(x.GetDevice(), x.GetShape(), x.Type());
}

template <class Function>
Tensor GateForward(const Channels &value, const Channels &gate) {
  Tensor y = Tensor::EmptyLike(value.tensor, value.count);
  Launch(y.GetDevice(), y.NumRows(), y.NumCols(),
         kernels::ApplyGate<Function>{value.GetView(), gate.GetView(), y.GetView()});
  return y;
}

template <class Function>
void GateBackward(const Channels &value, const Channels &gate, const Tensor &dy,
                  const Gradient &of_value, const Gradient &of_gate) {
  const bool is_one_tensor = of_value == of_gate;
  if (is_one_tensor && 2 * value.count == value.tensor.NumCols()) {
    Tensor term = of_value.NewTerm();  // Every channel is written, so it needs no clearing.
    Launch(dy.GetDevice(), dy.NumRows(), dy.NumCols(),
           kernels::ApplyGateBackward<Function, false>{value.GetView(), gate.GetView(),
                                                       dy.GetView(), term.GetView(value.first),
                                                       term.GetView(gate.first)});
    return of_value.Add(std::move(term));
  }
  const Tensor d_value = GradientToAddTo(of_value, value.tensor);
  const Tensor d_gate = is_one_tensor ? d_value : GradientToAddTo(of_gate, gate.tensor);
  Launch(dy.GetDevice(), dy.NumRows(), dy.NumCols(),
         kernels::ApplyGateBackward<Function, true>{value.GetView(), gate.GetView(), dy.GetView(),
                                                    d_value.GetView(value.first),
                                                    d_gate.GetView(gate.first)});
}

template <class Function>
Tensor GateWith(const Channels &value, const Channels &gate) {
  const OpScope scope("Gate");
  JEBENA_CHECK(value.count == gate.count && value.tensor.NumRows() == gate.tensor.NumRows());
  const SavedChannels saved_value(value), saved_gate(gate);
  const Gradient of_value = value.tensor.Grad(), of_gate = gate.tensor.Grad();
  const auto compute = [=] {
    return GateForward<Function>(saved_value.Values(), saved_gate.Values());
  };
  return WithBackward(Recomputable(compute(), compute), {of_value, of_gate}, [=](const Tensor &dy) {
    const Channels values = saved_value.Values();
    GateBackward<Function>(values, saved_gate.Values(), dy, of_value, of_gate);
  });
}

}  // namespace

Tensor Swoosh(const SwooshShape &shape, Tensor x, const Tensor &mask) {
  const kernels::SwooshFunction function{shape.shift, shape.offset};
  return mask ? Activate("Swoosh", std::move(x), function, mask)
              : Activate("Swoosh", std::move(x), function);
}

Tensor Swish(Tensor x) { return Activate("Swish", std::move(x), kernels::SwishFunction{}); }
Tensor Swish(Tensor x, const ElementDropout &dropout) {
  return dropout.probability > 0
             ? Activate("Swish", std::move(x), kernels::SwishFunction{}, dropout)
             : Swish(std::move(x));
}
RowFunction SwishRows(const Tensor &x) {
  return [=](Index first, Index count, float *rows) {
    const Index dim = x.NumCols();
    Launch(x.GetDevice(), count, dim,
           kernels::Activate<kernels::SwishFunction, false, kernels::UnitScales>{
               {}, {x.Data() + first * dim, dim}, {rows, dim}, count * dim, {}});
  };
}

Tensor Relu(Tensor x) { return Activate("Relu", std::move(x), kernels::ReluFunction{}); }
Tensor Tanh(Tensor x) { return Activate("Tanh", std::move(x), kernels::TanhFunction{}); }

Tensor Gate(const Channels &value, GateFunction function, const Channels &gate) {
  if (function == GateFunction::kSigmoid) return GateWith<kernels::SigmoidFunction>(value, gate);
  if (function == GateFunction::kTanh) return GateWith<kernels::TanhFunction>(value, gate);
  return GateWith<kernels::IdentityFunction>(value, gate);
}

}  // namespace jebena
