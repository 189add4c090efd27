#include "model/zipformer/ops/balancer.h"

#include <cmath>

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/batch_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct MomentTerms {
  static constexpr int kNumSums = 2;
  View x;
  Index width;

  JEBENA_TERMS(Index t) {
    each(
        [](auto sums, float value) {
          sums[0] += value;
          sums[1] += value * value;
        },
        lanes.Row(x, t));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(x, width);
  }
};

struct AddMoments {
  float *sums;
  const float *terms;
  JEBENA_KERNEL(Index i) { sums[i] += terms[i]; }
};

// The push is the gradient of |excess of mean / deviation| + |excess of log rms|. It is linear in
// x, h = level + slope (x - mean), so its rms follows from the moments with no pass over the data.
struct MomentsToPush {
  float *moments;  // [2, bins, channels], replaced by the offsets and slopes of the scaled push.
  Index num_bins, num_channels, num_rows;
  float min_ratio, max_ratio, min_rms, max_rms;

  JEBENA_KERNEL(Index c) {
    float *first = moments + c, *second = first + num_bins * num_channels;
    const auto average = [&](const float *sums) {
      return lanes.Sum(num_bins, [&](Index f) { return double{sums[f * num_channels]}; }) /
             static_cast<double>(num_rows);
    };
    const double mean = average(first), square = average(second);
    const double variance = Max(square - mean * mean, 0.0), floor = 1e-20;
    const double deviation = sqrt(Max(variance, floor)), rms = sqrt(Max(square, floor)),
                 ratio = mean / deviation;
    const double ratio_sign = (ratio > max_ratio) - (ratio < min_ratio);
    const double rms_slope = square > floor ? ((rms > max_rms) - (rms < min_rms)) / square : 0;
    const double level = ratio_sign / deviation + rms_slope * mean;
    const double slope = rms_slope - (variance > floor ? ratio_sign * ratio / variance : 0);
    const double scale = 0.04 / Max(sqrt(level * level + slope * slope * variance),
                                    floor * static_cast<double>(num_rows));
    lanes.For(num_bins, [&](Index f) {
      first[f * num_channels] = static_cast<float>(scale * (level - slope * mean));
      second[f * num_channels] = static_cast<float>(scale * slope);
    });
  }
};

struct ApplyPush {
  View x, gradient;
  Index width;
  const float *push;

  JEBENA_KERNEL(Index t) {
    lanes.Each(
        width,
        [](float value, float offset, float slope, float &g) {
          g += fabsf(g) * (offset + slope * value);
        },
        lanes.Row(x, t), push, push + width, Updates(lanes.Row(gradient, t)));
  }

  template <class Traffic>
  void Describe(Traffic &traffic) const {
    traffic.Columns(x, width);
    traffic.Columns(gradient, width, 2);
  }
};

}  // namespace kernels

namespace {

// About the mean / deviation at which this share of a Gaussian is positive.
float RatioForPositiveShare(double share) {
  return static_cast<float>(0.8139535143 * 0.5 *
                            std::log((2 * share + 1e-10) / (2 - 2 * share + 1e-10)));
}

constexpr float kRmsPerMeanMagnitude = 1.25331413732f;  // sqrt(pi / 2), for a Gaussian.

}  // namespace

struct BalanceInParts::Statistics {
  BalancerLimits limits;
  Index num_rows = 0;
  Tensor moments{}, push{};  // [2, bins, channels]. The first becomes the second.

  void Add(const Tensor &sums, Index more_rows) {
    num_rows += more_rows;
    if (moments) {
      LaunchPerElement(sums.GetDevice(), sums.NumElements(),
                       kernels::AddMoments{moments.Data(), sums.Data()});
    } else {
      moments = sums;
    }
  }

  const float *Push() {
    if (!push) {
      push = std::move(moments);
      Launch(push.GetDevice(), push.Dim(2), 100 + push.Dim(1),
             kernels::MomentsToPush{push.Data(), push.Dim(1), push.Dim(2), num_rows,
                                    RatioForPositiveShare(limits.min_positive),
                                    RatioForPositiveShare(limits.max_positive),
                                    kRmsPerMeanMagnitude * limits.min_abs,
                                    kRmsPerMeanMagnitude * limits.max_abs});
    }
    return push.Data();
  }
};

BalanceInParts::BalanceInParts(const BalancerLimits &limits)
    : statistics_(std::make_shared<Statistics>(Statistics{limits})) {}

void BalanceInParts::operator()(const Channels &part) const {
  const Tensor &x = part.tensor;
  if (!statistics_ || x.NumRows() == 0 || !NeedsBackward({x.Grad()})) return;
  const OpScope scope("Balancer");
  const Index frame_size = FrameSize(x), num_bins = frame_size / x.NumCols();
  JEBENA_CHECK(num_bins == 1 || part.count == x.NumCols());
  const Index width = num_bins * part.count;
  const kernels::MomentTerms terms{{part.GetView().data, frame_size}, width};
  statistics_->Add(SumTerms(x.GetDevice(), x.Dim(0), {2, num_bins, part.count}, terms),
                   x.NumRows());
  ChangeGradient(x, [frame_size, width, statistics = statistics_,
                     saved = SavedChannels(part)](const Tensor &g) {
    const Channels values = saved.Values();
    Launch(g.GetDevice(), g.Dim(0), width,
           kernels::ApplyPush{{values.GetView().data, frame_size},
                              {g.GetView(values.first).data, frame_size},
                              width,
                              statistics->Push()});
  });
}

void Balance(const Channels &x, const BalancerLimits &limits) { BalanceInParts{limits}(x); }

}  // namespace jebena
