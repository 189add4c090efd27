#include "model/zipformer/ops/whiten.h"

#include "device/launch.h"
#include "device/profile.h"
#include "model/zipformer/ops/whiten_parts.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct CentreColumns {
  View x, centred;
  const float *sums;
  float per_row;

  JEBENA_KERNEL(Index t) {
    lanes.Each(
        centred.stride, [&](float value, float sum, float &y) { y = value - per_row * sum; },
        lanes.Row(x, t), sums, Writes(lanes.Row(centred, t)));
  }
};

struct SquareCovariances : Covariances {
  JEBENA_KERNEL(Index c) {
    const float *row = entries + c * group_size;
    const double sum = lanes.Sum(group_size, [&](Index j) { return double{row[j]} * row[j]; });
    lanes.Once([&] { row_squares[c] = sum; });
  }
};

struct CovariancesToPush : Covariances {
  JEBENA_KERNEL(Index c) {
    lanes.Once([&] { Diagonal(c) -= factors[1]; });
    lanes.For(group_size, [&](Index j) { entries[c * group_size + j] *= factors[0]; });
  }
};

struct SumSquaresOfPair {
  View gradient, push;
  float *partial_sums;  // [rows, 2]

  JEBENA_KERNEL(Index t) {
    for (Index which = 0; which < 2; ++which) {
      const auto *row = lanes.Row(which == 0 ? gradient : push, t);
      const float sum = lanes.Sum(push.stride, [&](Index c) { return row[c] * row[c]; });
      lanes.Once([&] { partial_sums[2 * t + which] = sum; });
    }
  }
};

struct AddScaledPush {
  View gradient, push;
  const float *squared_norms;
  float strength;

  JEBENA_KERNEL(Index t) {
    const float scale = strength * sqrtf(squared_norms[0]) / (sqrtf(squared_norms[1]) + 1e-20f);
    lanes.For(push.stride,
              [&](Index c) { lanes.Row(gradient, t)[c] += scale * lanes.Row(push, t)[c]; });
  }
};

}  // namespace kernels

namespace {

void PushOnCpu(const Channels &x, View g, const WhitenSettings &settings, const Tensor &result) {
  Device &device = x.tensor.GetDevice();
  const Index num_rows = x.tensor.NumRows(), count = x.count;
  const Tensor sums = ColumnSums(x.tensor), centred = Tensor::EmptyLike(x.tensor, count);
  LaunchOnCpu(device, num_rows, count,
              kernels::CentreColumns{x.GetView(), centred.GetView(), sums.Data() + x.first,
                                     1.0f / static_cast<float>(num_rows)});
  const Index group_size = count / settings.num_groups;
  const Tensor push = Tensor::EmptyLike(centred);
  const Tensor covariance = Tensor::Empty(device, {count, group_size});
  const Tensor partial_sums = Tensor::Empty(device, {num_rows, 2});
  std::vector<Gemm> covariances, pushes;
  for (Index first = 0; first < count; first += group_size) {
    const MatrixRef group = centred.AsFactor().Cols(first, group_size);
    const MatrixRef square = covariance.AsMatrix().Rows(first, group_size);
    covariances.push_back({group.Transposed(), group, square});
    pushes.push_back({group, square, push.AsMatrix().Cols(first, group_size)});
  }
  device.MultiplyAll(covariances);
  const Tensor row_squares = Tensor::Empty(device, {count}, ElementType::kFloat64);
  const Tensor factors = Tensor::Empty(device, {2});
  const kernels::Covariances on_device{
      covariance.Data(), count, group_size, group_size, row_squares.Data<double>(), factors.Data()};
  LaunchOnCpu(device, count, group_size, kernels::SquareCovariances{on_device});
  LaunchOnCpu(device, 1, count, kernels::MeasureWhiteness{on_device, settings, result.Data()});
  if (device.IsHost() && result.ToHost()[0] != 0) return;  // The rest would add zeros.

  LaunchOnCpu(device, count, group_size, kernels::CovariancesToPush{on_device});
  device.MultiplyAll(pushes);
  LaunchOnCpu(device, num_rows, 2 * count,
              kernels::SumSquaresOfPair{g, push.GetView(), partial_sums.Data()});
  const Tensor squared_norms = SumRows(partial_sums, {2});
  LaunchOnCpu(device, num_rows, count,
              kernels::AddScaledPush{g, push.GetView(), squared_norms.Data(), settings.strength});
}

}  // namespace

void Whiten(const Channels &input, const WhitenSettings &settings, const Tensor &result) {
  const OpScope scope("Whiten");
  JEBENA_CHECK_EQ(input.count % settings.num_groups, 0);
  if (input.tensor.NumRows() == 0) return;
  ChangeGradient(input.tensor, [settings, result, saved = SavedChannels(input)](const Tensor &g) {
    const auto push = g.GetDevice().IsGpu() ? AddWhiteningPushOnGpu : PushOnCpu;
    push(saved.Values(), g.GetView(saved.first), settings, result);
  });
}

}  // namespace jebena
