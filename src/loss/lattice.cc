#include "loss/lattice.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "loss/loss_math.h"

namespace jebena {

namespace kernels {

struct SumTransducerPaths {
  static constexpr bool kTakesBlock = true;
  Band windows;
  const float *blank_scores, *label_scores;
  Index label_frames;  // That a label arc consumes: 0 or 1.
  bool constrained;
  double delay_penalty;
  double *nodes;  // [cells]: alpha, then the node's occupancy.
  double *label_shares;
  float *losses, *blank_occupancy, *label_occupancy, *blank_count;

  struct Arrival {
    double alpha, label_share;
  };

  JEBENA_KERNEL(Index utterance) {
    const UtteranceBand band = windows.Of(utterance);
    const Index num_waves = band.num_frames + (label_frames == 0 ? band.num_labels : 0);
    for (Index wave = 0; wave < num_waves; ++wave) {
      ForWave(lanes, band, wave, [&](Index t, Index u) {
        const Arrival arrival = t == 0 && u == 0 ? Arrival{0, 0} : Arrive(band, t, u);
        nodes[band.Cell(t, u)] = arrival.alpha;
        label_shares[band.Cell(t, u)] = arrival.label_share;
      });
    }
    const Arrival end = Arrive(band, band.num_frames, band.num_labels);
    lanes.Once([&] { losses[utterance] = static_cast<float>(-end.alpha); });

    const bool has_path = end.alpha != kLogZero;
    const auto occupancy_into = [&](Index t, Index u, bool by_label) -> double {
      const bool is_end = t == band.num_frames && u == band.num_labels;
      if (!has_path || !(is_end || band.Holds(t, u))) return 0;
      const double label_share = is_end ? end.label_share : label_shares[band.Cell(t, u)];
      return (is_end ? 1 : nodes[band.Cell(t, u)]) * (by_label ? label_share : 1 - label_share);
    };
    for (Index wave = num_waves - 1; wave >= 0; --wave) {
      ForWave(lanes, band, wave, [&](Index t, Index u) {
        const double blank = occupancy_into(t + 1, u, /*by_label=*/false);
        const double label = occupancy_into(t + label_frames, u + 1, /*by_label=*/true);
        const Index cell = band.Cell(t, u);
        nodes[cell] = blank + label;
        blank_occupancy[cell] = static_cast<float>(blank);
        label_occupancy[cell] = static_cast<float>(label);
      });
    }
    // No constrained label arc leaves a window's last cell, so frames need no boundary here.
    lanes.For(band.num_frames * band.width, [&](Index i) {
      const Index cell = band.first_cell + i;
      blank_count[cell] =
          blank_occupancy[cell] + (constrained && i > 0 ? label_occupancy[cell - 1] : 0);
    });
  }

  // Calls body(t, u) on nodes that no arc connects: a diagonal, or a frame if labels consume one.
  template <class Lanes, class Body>
  JEBENA_DEVICE void ForWave(Lanes lanes, const UtteranceBand &band, Index wave, Body body) const {
    if (label_frames == 0) {
      const UtteranceBand::FrameRange frames = band.FramesAt(wave, /*slope=*/1);
      lanes.For(frames.end - frames.begin,
                [&](Index i) { body(frames.begin + i, wave - frames.begin - i); });
    } else {
      lanes.For(band.width, [&](Index j) { body(wave, band.starts[wave] + j); });
    }
  }

  JEBENA_INLINE Arrival Arrive(const UtteranceBand &band, Index t, Index u) const {
    double by_blank = kLogZero, by_label = kLogZero;
    if (band.Holds(t - 1, u)) {
      const Index cell = band.Cell(t - 1, u);
      by_blank = nodes[cell] + blank_scores[cell];
    }
    const Index from = t - label_frames;
    if (band.Holds(from, u - 1) && (!constrained || band.Holds(from, u))) {
      const Index cell = band.Cell(from, u - 1);
      by_label = nodes[cell] + label_scores[cell] + (constrained ? blank_scores[cell + 1] : 0) +
                 delay_penalty * (0.5 * (band.num_frames - 1) - from);
    }
    if (by_label == kLogZero) return {by_blank, 0};
    if (by_blank == kLogZero) return {by_label, 1};
    const double ratio = exp(-fabs(by_blank - by_label));
    return {Max(by_blank, by_label) + log(1 + ratio),
            (by_label > by_blank ? 1 : ratio) / (1 + ratio)};
  }
};

}  // namespace kernels

LatticeSums SumLattice(const Tensor &blank_scores, const Tensor &label_scores,
                       const PruneWindows &windows, const TransducerOptions &options) {
  const OpScope scope("SumLattice");
  const Layout &cells = windows.Cells();
  Device &device = cells.GetDevice();
  LatticeSums sums{Tensor::Empty(device, {cells.NumUtterances()}), NumberPerFrame(cells),
                   NumberPerFrame(cells), NumberPerFrame(cells)};
  const Tensor nodes = NumberPerFrame(cells, ElementType::kFloat64);
  const Tensor label_shares = Tensor::EmptyLike(nodes);
  Launch(device, cells.NumUtterances(), kNodeCost * cells.MaxLength(),
         kernels::SumTransducerPaths{
             windows.OnDevice(), blank_scores.Data(), label_scores.Data(),
             options.type == TransducerType::kRegular ? 0 : 1,
             options.type == TransducerType::kConstrained, options.delay_penalty,
             nodes.Data<double>(), label_shares.Data<double>(), sums.losses.Data(),
             sums.blank_occupancy.Data(), sums.label_occupancy.Data(), sums.blank_count.Data()});
  return sums;
}

}  // namespace jebena
