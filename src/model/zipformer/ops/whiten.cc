#include "model/zipformer/ops/whiten.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct CentreColumns {
  View x, centred;
  const float *sums;
  float per_row;

  JEBENA_KERNEL(Index t) {
    lanes.For(centred.stride,
              [&](Index c) { lanes.Row(centred, t)[c] = lanes.Row(x, t)[c] - per_row * sums[c]; });
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(x, centred.stride);
  }
};

// With a the mean diagonal entry of the covariances S and Z channels, metric = |S|^2 / (Z a^2), and
// its gradient is X M with M = 4 (S - metric a I) / (Z a^2).
struct Covariances {
  float *entries;  // [channels, group_size]
  Index num_channels, group_size;
  double *row_squares;  // [channels]
  float *factors;       // M = factors[0] (S - factors[1] I)

  JEBENA_INLINE float &Diagonal(Index c) const { return entries[c * group_size + c % group_size]; }
};

struct SquareCovariances : Covariances {
  JEBENA_KERNEL(Index c) {
    const float *row = entries + c * group_size;
    const double sum = lanes.Sum(group_size, [&](Index j) { return double{row[j]} * row[j]; });
    lanes.Once([&] { row_squares[c] = sum; });
  }
};

// One task. M is 0 where there is nothing to do.
struct MeasureWhiteness : Covariances {
  WhitenSettings settings;
  float *result;

  JEBENA_KERNEL(Index /*task*/) {
    const auto channels = static_cast<double>(num_channels);
    const double mean =
        lanes.Sum(num_channels, [&](Index c) { return double{Diagonal(c)}; }) / channels;
    const double per_square = 1 / (channels * (mean * mean + 1e-20));
    const double metric =
        per_square * lanes.Sum(num_channels, [&](Index c) { return row_squares[c]; });
    lanes.Once([&] {
      if (!(settings.skips_if_below_limit && result[0] != 0)) {
        result[0] = metric < settings.limit ? 1.0f : 0.0f;
        result[1] = static_cast<float>(metric);
      }
      factors[0] = result[0] != 0 ? 0.0f : static_cast<float>(4 * per_square);
      factors[1] = static_cast<float>(metric * mean);
    });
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

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(gradient, push.stride);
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

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(gradient, push.stride, 2);
  }
};

}  // namespace kernels

void Whiten(const Channels &input, const WhitenSettings &settings, const Tensor &result) {
  const OpScope scope("Whiten");
  JEBENA_CHECK_EQ(input.count % settings.num_groups, 0);
  if (input.tensor.NumRows() == 0) return;
  ChangeGradient(input.tensor, [settings, result, saved = SavedChannels(input)](const Tensor &g) {
    const Channels x = saved.Values();
    Device &device = g.GetDevice();
    const Index num_rows = g.NumRows(), group_size = x.count / settings.num_groups;
    const Tensor sums = ColumnSums(x.tensor);
    const Tensor centred = Tensor::EmptyLike(g, x.count), push = Tensor::EmptyLike(centred);
    const Tensor covariance = Tensor::Empty(device, {x.count, group_size});
    const Tensor partial_sums = Tensor::Empty(device, {num_rows, 2});
    Launch(device, num_rows, x.count,
           kernels::CentreColumns{x.GetView(), centred.GetView(), sums.Data() + x.first,
                                  1.0f / static_cast<float>(num_rows)});

    std::vector<Gemm> covariances, pushes;
    for (Index first = 0; first < x.count; first += group_size) {
      const MatrixRef group = centred.AsFactor().Cols(first, group_size);
      const MatrixRef square = covariance.AsMatrix().Rows(first, group_size);
      covariances.push_back({group.Transposed(), group, square});
      pushes.push_back({group, square, push.AsMatrix().Cols(first, group_size)});
    }
    device.MultiplyAll(covariances);
    const Tensor row_squares = Tensor::Empty(device, {x.count}, ElementType::kFloat64);
    const Tensor factors = Tensor::Empty(device, {2});
    const kernels::Covariances on_device{covariance.Data(), x.count, group_size,
                                         row_squares.Data<double>(), factors.Data()};
    Launch(device, x.count, group_size, kernels::SquareCovariances{on_device});
    Launch(device, 1, x.count, kernels::MeasureWhiteness{on_device, settings, result.Data()});
    if (device.IsHost() && result.ToHost()[0] != 0) return;  // The rest would add zeros.

    Launch(device, x.count, group_size, kernels::CovariancesToPush{on_device});
    device.MultiplyAll(pushes);
    Launch(device, num_rows, 2 * x.count,
           kernels::SumSquaresOfPair{g.GetView(x.first), push.GetView(), partial_sums.Data()});
    const Tensor squared_norms = SumRows(partial_sums, {2});
    Launch(device, num_rows, x.count,
           kernels::AddScaledPush{g.GetView(x.first), push.GetView(), squared_norms.Data(),
                                  settings.strength});
  });
}

}  // namespace jebena
