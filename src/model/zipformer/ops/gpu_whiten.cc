#include "device/launch.h"
#include "model/zipformer/ops/whiten_parts.h"
#include "nn/ops/batch_sums.h"

// Centring would take a pass to find the means. So Y is the rows less one of them, which leaves a
// mean m no larger than their spread, and the product Y'Y gives N m on the way. Then S = Y'Y - N m
// m' loses few bits, and the push is Y M - m' M. All groups share each product, since the work on
// the entries between them costs less than launches.

namespace jebena {
namespace kernels {

struct SubtractOneRow {
  View x, y;
  Index reference;

  JEBENA_KERNEL(Index t) {
    lanes.Each(
        y.stride, [](float value, float other, float &result) { result = value - other; },
        lanes.Row(x, t), lanes.Row(x, reference), Writes(lanes.Row(y, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(x, y.stride);
  }
};

// A task turns a row of Y'Y into one of S, and the last to end measures the whole.
struct MeasureAndShift {
  MeasureWhiteness whole;
  const float *sums;  // N m
  float per_row;
  View shifted;    // Receives M / factors[0], with zeros between the groups,
  float *offsets;  // and this m' times that.
  unsigned *counter;

  JEBENA_KERNEL(Index c) {
    const Index first = c - c % whole.group_size, end = first + whole.group_size;
    float *row = whole.entries + c * whole.stride;
    auto *rounded = lanes.Row(shifted, c);
    const double squares = lanes.Sum(whole.num_channels, [&](Index j) {
      row[j] = j >= first && j < end ? row[j] - per_row * (sums[c] * sums[j]) : 0.0f;
      rounded[j] = j != c ? row[j] : 0.0f;
      return double{row[j]} * row[j];
    });
    const float offset =
        lanes.Sum(whole.num_channels, [&](Index j) { return per_row * sums[j] * rounded[j]; });
    lanes.Once([&] {
      whole.row_squares[c] = squares;
      offsets[c] = offset;
    });
    if (!lanes.IsLast(counter, whole.num_channels)) return;
    whole(0, lanes);
    lanes.For(whole.num_channels, [&](Index j) {
      auto &diagonal = lanes.Row(shifted, j)[j];
      diagonal = whole.Diagonal(j) - whole.factors[1];
      offsets[j] += per_row * sums[j] * diagonal;
    });
  }
};

// Of the gradient and of the push, which is *factor (product - offsets).
struct SquaresOfPair {
  static constexpr int kNumSums = 2;
  View gradient, product;
  const float *offsets, *factor;

  JEBENA_TERMS(Index t) {
    each(
        [scale = *factor](auto sums, float g, float p, float offset) {
          const float push = scale * (p - offset);
          sums[0] += g * g;
          sums[1] += push * push;
        },
        lanes.Row(gradient, t), lanes.Row(product, t), offsets);
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(gradient, product.stride);
  }
};

struct AddPushToBlock {
  SquaresOfPair pair;
  const float *squares;  // [2, channels]
  float strength;
  RowBlocks blocks;

  JEBENA_KERNEL(Index block) {
    const Index width = pair.product.stride;
    const auto norm = [&](Index which) {
      return sqrtf(lanes.SumOfEach(
          width, [](float x) { return x; }, squares + which * width));
    };
    const float factor = *pair.factor, scale = strength * norm(0) / (norm(1) + 1e-20f);
    for (Index t = blocks.Begin(block); t < blocks.End(block); ++t)
      lanes.Each(
          width, [&](float p, float offset, float &g) { g += scale * (factor * (p - offset)); },
          lanes.Row(pair.product, t), pair.offsets, Updates(lanes.Row(pair.gradient, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(pair.gradient, pair.product.stride, 2);
  }
};

}  // namespace kernels

void AddWhiteningPushOnGpu(const Channels &x, View g, const WhitenSettings &settings,
                           const Tensor &result) {
  Device &device = x.tensor.GetDevice();
  const Index num_rows = x.tensor.NumRows(), count = x.count;
  const Tensor y = Tensor::EmptyLike(x.tensor, count);
  // A row at the edge of an utterance is often far from the others.
  const Layout &layout = x.tensor.GetLayout();
  const Index middle = layout ? num_rows / x.tensor.Dim(0) * layout.Length(0) / 2 : num_rows / 2;
  LaunchOnGpu(device, num_rows, kernels::SubtractOneRow{x.GetView(), y.GetView(), middle});
  const Tensor covariance = Tensor::Empty(device, {count, count}),
               sums = Tensor::Empty(device, {count});
  device.Multiply({y.AsFactor().Transposed(), y.AsFactor(), covariance.AsMatrix(),
                   /*accumulate=*/false, /*bias=*/nullptr, sums.Data()});

  const Tensor row_squares = Tensor::Empty(device, {count}, ElementType::kFloat64);
  const Tensor factors = Tensor::Empty(device, {2}), offsets = Tensor::EmptyLike(sums);
  const Tensor shifted = Tensor::EmptyLike(covariance, count);
  const kernels::Covariances on_device{covariance.Data(),           count,
                                       count / settings.num_groups, count,
                                       row_squares.Data<double>(),  factors.Data()};
  LaunchOnGpu(device, count,
              kernels::MeasureAndShift{{on_device, settings, result.Data()},
                                       sums.Data(),
                                       1.0f / static_cast<float>(num_rows),
                                       shifted.GetView(),
                                       offsets.Data(),
                                       device.TaskCounters()});

  const Tensor product = Tensor::EmptyLike(y), squares = Tensor::Empty(device, {2, count});
  device.Multiply({y.AsFactor(), shifted.AsMatrix().Transposed(), product.AsMatrix()});
  const kernels::SquaresOfPair pair{g, product.GetView(), offsets.Data(), factors.Data()};
  SumColumnsOnGpu(device, num_rows, count, pair, squares.Data());
  const RowBlocks blocks = BlockSums::Blocks(product);
  LaunchOnGpu(device, blocks.Count(),
              kernels::AddPushToBlock{pair, squares.Data(), settings.strength, blocks});
}

}  // namespace jebena
