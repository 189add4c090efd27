#include "nn/ops/wide_conv2d.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/linear.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// A patch is three runs, one under each time tap, of 3 bins x channels.
struct PatchGeometry {
  Boundaries input, output;
  Conv2dStrides strides;
  Index input_bins, output_bins;
  View image, patches;

  // Calls body(an element of the image, its copy) under one time tap of an output frame.
  template <class Lanes, class Body>
  JEBENA_DEVICE void ForEachCopy(Lanes lanes, Index output_frame, Index tap, Body body) const {
    const Index u = output.UtteranceOf(output_frame), run = 3 * image.stride;
    const Index t = input.Begin(u) + (output_frame - output.Begin(u)) * strides.time_stride + tap;
    for (Index f = 0; f < output_bins; ++f) {
      auto *original = lanes.Row(image, t * input_bins + f * strides.bin_stride);
      auto *copy = lanes.Row(patches, output_frame * output_bins + f) + tap * run;
      lanes.For(run, [&](Index k) { body(original[k], copy[k]); });
    }
  }
};

struct CopyImagePatches : PatchGeometry {
  JEBENA_KERNEL(Index output_frame) {
    for (Index tap = 0; tap < 3; ++tap)
      ForEachCopy(lanes, output_frame, tap, [](auto &original, auto &copy) { copy = original; });
  }
};

// Each frame collects from the output frames that it fed; scattering would need atomics.
struct CopyImagePatchesBackward : PatchGeometry {
  JEBENA_KERNEL(Index t) {
    const Index u = input.UtteranceOf(t);
    auto *frame = lanes.Row(image, t * input_bins);
    lanes.For(input_bins * image.stride, [&](Index k) { frame[k] = 0.0f; });
    for (Index tap = 0; tap < 3; ++tap) {
      const Index first = t - input.Begin(u) - tap, fed = first / strides.time_stride;
      if (first < 0 || first % strides.time_stride != 0 || fed >= output.Length(u)) continue;
      ForEachCopy(lanes, output.Begin(u) + fed, tap,
                  [](auto &original, auto &copy) { original += copy; });
    }
  }
};

// On a GPU, each lane takes 8 channels of one bin at a time.
struct GatherPatches : PatchGeometry {
  JEBENA_KERNEL(Index output_frame) {
    const Index u = output.UtteranceOf(output_frame), num_channels = image.stride;
    const Index t = input.Begin(u) + (output_frame - output.Begin(u)) * strides.time_stride;
    const auto num_packs = static_cast<unsigned>(DivideRoundingUp(num_channels, kPackSize));
    lanes.For(output_bins * 9 * num_packs, [&](Index item) {
      const unsigned copy = static_cast<unsigned>(item) / num_packs, tap = copy % 9;
      const Index row = (t + tap / 3) * input_bins + copy / 9 * strides.bin_stride + tap % 3;
      lanes.OnPack((item - copy * num_packs) * kPackSize, num_channels,
                   [](int, float x, float &y) { y = x; }, lanes.Row(image, row),
                   Writes(lanes.Row(patches, output_frame * output_bins) + copy * num_channels));
    });
  }
};

struct GatherPatchesBackward : PatchGeometry {
  JEBENA_KERNEL(Index t) {
    const Index u = input.UtteranceOf(t), num_channels = image.stride;
    const auto num_packs = static_cast<unsigned>(DivideRoundingUp(num_channels, kPackSize));
    const Index position = t - input.Begin(u), num_fed = output.Length(u);
    const Index last_fed = position / strides.time_stride;
    lanes.For(input_bins * num_packs, [&](Index item) {
      const unsigned bin = static_cast<unsigned>(item) / num_packs;
      const Index first = (item - bin * num_packs) * kPackSize;
      const Index last_bin = bin / static_cast<unsigned>(strides.bin_stride);
      float sums[kPackSize] = {};
      for (Index s = Min(last_fed, num_fed - 1); s >= 0; --s) {
        const Index i = position - s * strides.time_stride;
        if (i > 2) break;
        for (Index f = Min(last_bin, output_bins - 1); f >= 0; --f) {
          const Index j = bin - f * strides.bin_stride;
          if (j > 2) break;
          const auto *patch = lanes.Row(patches, (output.Begin(u) + s) * output_bins + f);
          lanes.OnPack(
              first, num_channels, [&](int k, float g) { sums[k] += g; },
              patch + (3 * i + j) * num_channels);
        }
      }
      lanes.OnPack(
          first, num_channels, [&](int k, float &dx) { dx = sums[k]; },
          Writes(lanes.Row(image, t * input_bins + bin)));
    });
  }
};

}  // namespace kernels

namespace {

// [frames', bins', 9 x channels]
Tensor ImagePatches(const Tensor &x, const Conv2dStrides &strides) {
  const OpScope scope("ImagePatches");
  const auto geometry = [strides](const Tensor &image, const Tensor &patches) {
    return kernels::PatchGeometry{image.GetLayout().OnDevice(),
                                  patches.GetLayout().OnDevice(),
                                  strides,
                                  image.Dim(1),
                                  patches.Dim(1),
                                  image.GetView(),
                                  patches.GetView()};
  };
  const Tensor y =
      Tensor::Frames(x.GetLayout().Map([&](Index length) { return strides.OutputFrames(length); }),
                     {strides.OutputBins(x.Dim(1)), 9 * x.Dim(2)});
  if (y.GetDevice().IsGpu()) {
    LaunchOnGpu(y.GetDevice(), y.Dim(0), kernels::GatherPatches{geometry(x, y)});
  } else {
    LaunchOnCpu(y.GetDevice(), y.Dim(0), FrameSize(y), kernels::CopyImagePatches{geometry(x, y)});
  }
  return WithBackward(y, {x.Grad()}, [geometry, gradient = x.Grad()](const Tensor &dy) {
    Tensor dx = gradient.NewTerm();
    if (dx.GetDevice().IsGpu()) {
      LaunchOnGpu(dx.GetDevice(), dx.Dim(0), kernels::GatherPatchesBackward{geometry(dx, dy)});
    } else {
      LaunchOnCpu(dx.GetDevice(), dx.Dim(0), FrameSize(dy),
                  kernels::CopyImagePatchesBackward{geometry(dx, dy)});
    }
    gradient.Add(std::move(dx));
  });
}

}  // namespace

Tensor WideConv2d(const Tensor &x, const Tensor &weight, const Tensor &bias,
                  const Conv2dStrides &strides) {
  const auto patches = [strides](const Tensor &image) { return ImagePatches(image, strides); };
  return Linear(Recompute(x, patches), TransposeEach(weight, x.Dim(2), 9), bias);
}

}  // namespace jebena
