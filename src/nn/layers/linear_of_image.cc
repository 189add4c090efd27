#include "nn/layers/linear_of_image.h"

#include "device/cpu/cpu_transpose.h"
#include "nn/ops/linear_inference.h"
#include "nn/ops/shape_ops.h"

namespace jebena {
namespace {

struct FrameByChannels {
  const float *frame;
  float *transposed;
  Index num_bins, num_channels;

  template <Index kLanes>
  JEBENA_INLINE void Run() const {
    Transpose<kLanes>(frame, num_channels, num_bins, num_channels, transposed, num_bins);
  }
};

}  // namespace

Tensor LinearOfImage(const Weights &layer, const Tensor &image) {
  const Index num_bins = image.Dim(1), num_channels = image.Dim(2), width = num_bins * num_channels;
  const Tensor frames = Reshape(image, {image.Dim(0), width});
  if (!TakesOverOps(layer.weight))
    return Linear(frames, TransposeEach(layer.weight, num_channels, num_bins), layer.bias);
  const auto compute = [=, values = image.Data()](Index first, Index count, float *rows) {
    for (Index t = 0; t < count; ++t)
      RunVectorized(
          FrameByChannels{values + (first + t) * width, rows + t * width, num_bins, num_channels});
  };
  return InferLinear({frames, compute}, layer.weight, layer.bias);
}

}  // namespace jebena
