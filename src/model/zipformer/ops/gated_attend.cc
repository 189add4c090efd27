#include "model/zipformer/ops/gated_attend.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/attend.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// A task is a padded row.
struct PaddedGates {
  PaddedFrames rows;
  View projection;
  Index width;  // Of each of its three parts.

  // Clears what frame t, which may be -1, leaves of the row.
  template <class Lanes>
  JEBENA_DEVICE void ClearPadding(View padded, Index row, Index t, Lanes lanes) const {
    const Index used = t < 0 ? 0 : width;
    if (used < padded.stride)
      lanes.Each(
          padded.stride - used, [](float &y) { y = 0; }, Writes(lanes.Row(padded, row) + used));
  }
};

struct GateValues : PaddedGates {
  View values;

  JEBENA_KERNEL(Index row) {
    const Index t = rows.FrameOf(row);
    ClearPadding(values, row, t, lanes);
    if (t < 0) return;
    const auto *x = lanes.Row(projection, t);
    lanes.Each(
        width, [](float a, float b, float &y) { y = b * Tanh(a); }, x, x + width,
        Writes(lanes.Row(values, row)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(projection, 2 * width);
  }
};

struct GateValuesBackward : PaddedGates {
  View d_values, d_projection;

  JEBENA_KERNEL(Index row) {
    const Index t = rows.FrameOf(row);
    if (t < 0) return;
    const auto *x = lanes.Row(projection, t);
    auto *dx = lanes.Row(d_projection, t);
    lanes.Each(
        width,
        [](float a, float b, float g, float &da, float &db) {
          const float gate = Tanh(a);
          da = g * b * (1 - gate * gate);
          db = g * gate;
        },
        x, x + width, lanes.Row(d_values, row), Writes(dx), Writes(dx + width));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    for (const View part : {projection, d_projection}) traffic.Columns(part, 2 * width);
  }
};

struct GateAttended : PaddedGates {
  View attended, y;

  JEBENA_KERNEL(Index row) {
    const Index t = rows.FrameOf(row);
    if (t < 0) return;
    lanes.Each(
        width, [](float value, float c, float &result) { result = value * c; },
        lanes.Row(attended, row), lanes.Row(projection, t) + 2 * width, Writes(lanes.Row(y, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(projection, width);
  }
};

struct GateAttendedBackward : PaddedGates {
  View attended, dy, d_attended, d_projection;

  JEBENA_KERNEL(Index row) {
    const Index t = rows.FrameOf(row);
    ClearPadding(d_attended, row, t, lanes);
    if (t < 0) return;
    lanes.Each(
        width,
        [](float value, float c, float g, float &d_value, float &dc) {
          d_value = g * c;
          dc = g * value;
        },
        lanes.Row(attended, row), lanes.Row(projection, t) + 2 * width, lanes.Row(dy, t),
        Writes(lanes.Row(d_attended, row)), Writes(lanes.Row(d_projection, t) + 2 * width));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    for (const View part : {projection, d_projection}) traffic.Columns(part, width);
  }
};

}  // namespace kernels

Tensor GatedAttendOnGpu(const AttentionWeights &weights, const Tensor &projection) {
  const OpScope scope("Attend");
  const Layout &padded = weights.layout.PaddedQueries();
  JEBENA_CHECK(projection.NumCols() % 3 == 0 &&
               weights.layout.Keys().NumFrames() == projection.NumRows());
  const kernels::PaddedGates gates{{projection.GetLayout().OnDevice(), padded.OnDevice()},
                                   projection.GetView(),
                                   projection.NumCols() / 3};
  const auto launch = [padded](const auto &kernel) {
    LaunchOnGpu(padded.GetDevice(), padded.NumFrames(), kernel);
  };
  const PaddedHeads values(padded, 1, gates.width);
  launch(kernels::GateValues{gates, values.Values().GetView()});
  const PaddedHeads attended = AttendPadded(weights, values);
  const Tensor y = Tensor::EmptyLike(projection, gates.width);
  launch(kernels::GateAttended{gates, attended.Values().GetView(), y.GetView()});

  return WithBackward(y, {weights.values.Grad(), projection.Grad()}, [=](const Tensor &dy) {
    Tensor term = Tensor::EmptyLike(projection);
    const PaddedHeads d_attended = attended.EmptyLike();
    launch(kernels::GateAttendedBackward{gates, attended.Values().GetView(), dy.GetView(),
                                         d_attended.Values().GetView(), term.GetView()});
    const PaddedHeads d_values = AttendPaddedBackward(weights, values, d_attended);
    launch(kernels::GateValuesBackward{gates, d_values.Values().GetView(), term.GetView()});
    projection.Grad().Add(std::move(term));
  });
}

}  // namespace jebena
