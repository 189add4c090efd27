#include "loss/tdt_lattice.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "loss/loss_math.h"

namespace jebena {
namespace kernels {

// Every arc raises t + u, so the nodes of one diagonal are independent.
struct SumTdtPaths {
  static constexpr bool kTakesBlock = true;
  Band lattice;
  const Index *durations;
  Index num_durations;
  const float *scores;
  double *alphas, *betas;  // [cells]: the log-sums of the paths into a node, and out of it.
  float *losses, *occupancies;

  JEBENA_KERNEL(Index utterance) {
    const UtteranceBand band = lattice.Of(utterance);
    const Index num_diagonals = band.num_frames > 0 ? band.num_frames + band.num_labels : 0;
    for (Index n = num_diagonals - 1; n >= 0; --n)
      ForDiagonal(lanes, band, n, [&](Index t, Index u) { SumPathsOut(band, t, u); });
    const double total = num_diagonals > 0 ? betas[band.first_cell] : kLogZero;
    lanes.Once([&] { losses[utterance] = static_cast<float>(-total); });
    for (Index n = 0; n < num_diagonals; ++n) {
      ForDiagonal(lanes, band, n, [&](Index t, Index u) {
        SumPathsIn(band, t, u);
        WriteOccupancies(band, t, u, total);
      });
    }
  }

  template <class Lanes, class Body>
  JEBENA_DEVICE void ForDiagonal(Lanes lanes, const UtteranceBand &band, Index n, Body body) const {
    const Index first = Max<Index>(n - band.num_labels, 0), last = Min(n, band.num_frames - 1);
    lanes.For(last - first + 1, [&](Index i) { body(first + i, n - first - i); });
  }

  // Calls visit(token's column, duration's index, frames) for each kind of arc.
  template <class Visit>
  JEBENA_INLINE void ForArcs(Visit visit) const {
    if (num_durations == 0) {
      visit(kTdtBlank, 0, 1);
      visit(kTdtLabel, 0, 0);
    }
    for (Index i = 0; i < num_durations; ++i) {
      if (durations[i] > 0) visit(kTdtBlank, i, durations[i]);
      visit(kTdtLabel, i, durations[i]);
    }
  }

  JEBENA_INLINE Index FirstColumnOf(Index cell) const {
    return cell * (kTdtFirstDuration + num_durations);
  }
  JEBENA_INLINE double ArcScore(Index cell, Index token, Index duration) const {
    const float *own = scores + FirstColumnOf(cell);
    return double{own[token]} + (num_durations > 0 ? own[kTdtFirstDuration + duration] : 0);
  }
  // Beta of the node that an arc leads to.
  JEBENA_INLINE double Beyond(const UtteranceBand &band, Index t, Index u, Index token,
                              Index frames) const {
    const Index next_t = t + frames, next_u = u + (token == kTdtLabel ? 1 : 0);
    if (band.Holds(next_t, next_u)) return betas[band.Cell(next_t, next_u)];
    return token == kTdtBlank && next_t == band.num_frames && u == band.num_labels ? 0 : kLogZero;
  }

  JEBENA_INLINE static double LogAdd(double a, double b) {
    if (a == kLogZero) return b;
    return b == kLogZero ? a : Max(a, b) + log(1 + exp(-fabs(a - b)));
  }

  JEBENA_INLINE void SumPathsOut(const UtteranceBand &band, Index t, Index u) const {
    const Index cell = band.Cell(t, u);
    double sum = kLogZero;
    ForArcs([&](Index token, Index duration, Index frames) {
      sum = LogAdd(sum, ArcScore(cell, token, duration) + Beyond(band, t, u, token, frames));
    });
    betas[cell] = sum;
  }

  JEBENA_INLINE void SumPathsIn(const UtteranceBand &band, Index t, Index u) const {
    double sum = t == 0 && u == 0 ? 0 : kLogZero;
    ForArcs([&](Index token, Index duration, Index frames) {
      const Index from_t = t - frames, from_u = u - (token == kTdtLabel ? 1 : 0);
      if (!band.Holds(from_t, from_u)) return;
      const Index from = band.Cell(from_t, from_u);
      sum = LogAdd(sum, alphas[from] + ArcScore(from, token, duration));
    });
    alphas[band.Cell(t, u)] = sum;
  }

  JEBENA_INLINE void WriteOccupancies(const UtteranceBand &band, Index t, Index u,
                                      double total) const {
    const Index cell = band.Cell(t, u);
    float *own = occupancies + FirstColumnOf(cell);
    for (Index c = 0; c < kTdtFirstDuration + num_durations; ++c) own[c] = 0;
    if (total == kLogZero) return;
    ForArcs([&](Index token, Index duration, Index frames) {
      const auto share = static_cast<float>(exp(alphas[cell] + ArcScore(cell, token, duration) +
                                                Beyond(band, t, u, token, frames) - total));
      own[token] += share;
      if (num_durations > 0) own[kTdtFirstDuration + duration] += share;
    });
  }
};

}  // namespace kernels

TdtLatticeSums SumTdtLattice(const Tensor &scores, const PruneWindows &cells,
                             const std::vector<Index> &durations) {
  const OpScope scope("SumTdtLattice");
  const Layout &layout = cells.Cells();
  Device &device = layout.GetDevice();
  JEBENA_CHECK(scores.GetShape() ==
               Shape({layout.NumFrames(), kTdtFirstDuration + Size(durations)}));
  TdtLatticeSums sums{Tensor::Empty(device, {layout.NumUtterances()}), Tensor::EmptyLike(scores)};
  const Tensor on_device = Tensor::FromHost(device, {Size(durations)}, durations);
  const Tensor alphas = NumberPerFrame(layout, ElementType::kFloat64);
  const Tensor betas = Tensor::EmptyLike(alphas);
  Launch(device, layout.NumUtterances(), kNodeCost * scores.NumCols() * layout.MaxLength(),
         kernels::SumTdtPaths{cells.OnDevice(), on_device.Data<Index>(), Size(durations),
                              scores.Data(), alphas.Data<double>(), betas.Data<double>(),
                              sums.losses.Data(), sums.occupancies.Data()});
  return sums;
}

}  // namespace jebena
