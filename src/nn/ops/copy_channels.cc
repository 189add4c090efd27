#include "nn/ops/copy_channels.h"

#include "device/launch.h"
#include "device/profile.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct TakeChannelRange {
  View x, y;
  JEBENA_KERNEL(Index t) {
    lanes.Each(
        y.stride, [](float a, float &b) { b = a; }, lanes.Row(x, t), Writes(lanes.Row(y, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(x, y.stride);
  }
};

struct AddToChannelRange {
  View dx, dy;
  JEBENA_KERNEL(Index t) {
    lanes.Each(
        dy.stride, [](float a, float &b) { b += a; }, lanes.Row(dy, t), Updates(lanes.Row(dx, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(dx, dy.stride, 2);
  }
};

}  // namespace kernels

Tensor CopyChannels(const Channels &x) {
  const OpScope scope("CopyChannels");
  JEBENA_CHECK(x.first >= 0 && x.first + x.count <= x.tensor.NumCols());
  const Tensor y = Tensor::EmptyLike(x.tensor, x.count);
  Launch(y.GetDevice(), y.NumRows(), x.count, kernels::TakeChannelRange{x.GetView(), y.GetView()});
  return WithBackward(y, {x.tensor.Grad()},
                      [dx = x.tensor.Grad(), first = x.first](const Tensor &dy) {
                        Launch(dy.GetDevice(), dy.NumRows(), dy.NumCols(),
                               kernels::AddToChannelRange{dx.Sum().GetView(first), dy.GetView()});
                      });
}

}  // namespace jebena
