#include "nn/ops/activations.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/activation_functions.h"
#include "nn/ops/masks.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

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
    lanes.EachInTwoSteps(
        Min(x.stride, num_elements - t * x.stride),
        [&](float from) { return function.Exponential(from); },
        [&](float e, float from, float scale, float &to) {
          const float result = kBackward ? to * function.Slope(from, e) : function.Value(from, e);
          to = scale * result;
        },
        lanes.Row(x, t), mask.ForFrame(t),
        ChangedRow<typename Lanes::Real, kBackward>{lanes.Row(y, t)});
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
    lanes.EachInTwoSteps(
        y.stride, [](float s) { return Function().Exponential(s); },
        [](float e, float s, float a, float &result) { result = a * Function().Value(s, e); },
        lanes.Row(gate, t), lanes.Row(value, t), Writes(lanes.Row(y, t)));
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
    using Term = ChangedRow<typename Lanes::Real, kAccumulates>;
    lanes.EachInTwoSteps(
        dy.stride, [](float s) { return Function().Exponential(s); },
        [](float e, float s, float a, float g, float &da, float &ds) {
          const float for_value = g * Function().Value(s, e),
                      for_gate = g * a * Function().Slope(s, e);
          da = kAccumulates ? da + for_value : for_value;
          ds = kAccumulates ? ds + for_gate : for_gate;
        },
        lanes.Row(gate, t), lanes.Row(value, t), lanes.Row(dy, t), Term{lanes.Row(d_value, t)},
        Term{lanes.Row(d_gate, t)});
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
