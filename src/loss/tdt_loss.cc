#include "loss/tdt_loss.h"

#include <algorithm>
#include <utility>

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "loss/loss_math.h"
#include "loss/tdt_lattice.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

// `count` of the cells that are computed, from place `first` on. Null tables stand for all cells.
struct TdtChunk {
  Band lattice;
  const Index *cells, *places;  // A cell that is left out has the place -1.
  Index first, count;

  JEBENA_INLINE Index CellAt(Index row) const {
    return cells == nullptr ? first + row : cells[first + row];
  }
  // Negative for a cell that is not in the chunk.
  JEBENA_INLINE Index RowOf(Index cell) const {
    const Index row = (places == nullptr ? cell : places[cell]) - first;
    return row < count ? row : -1;
  }
};

struct JoinTdtCells {
  TdtChunk chunk;
  View encoder, decoder, hidden;

  JEBENA_KERNEL(Index row) {
    const Band::Node node = chunk.lattice.NodeOf(chunk.CellAt(row));
    const auto *a = lanes.Row(encoder, node.frame), *b = lanes.Row(decoder, node.row);
    auto *y = lanes.Row(hidden, row);
    lanes.For(hidden.stride, [&](Index c) {
      const float sum = a[c] + b[c];
      y[c] = sum < 0 ? 0.0f : sum;  // A NaN stays one.
    });
  }
};

struct TdtLogitRows {
  TdtChunk chunk;
  View logits;
  Index vocab_size, num_durations;
  const Index *tokens;
  float *log_norms, *scores;  // Of all cells.

  JEBENA_INLINE Index FirstColumnOf(Index cell) const {
    return cell * (kTdtFirstDuration + num_durations);
  }
  JEBENA_INLINE Index LabelOf(const Band::Node &node) const {
    return chunk.lattice.NextLabel(tokens, node.utterance, node.row);
  }
};

struct ScoreTdtCells : TdtLogitRows {
  JEBENA_KERNEL(Index row) {
    const Index cell = chunk.CellAt(row), label = LabelOf(chunk.lattice.NodeOf(cell));
    const auto *z = lanes.Row(logits, row);
    float *own = scores + FirstColumnOf(cell);
    const float log_norm = LogSumExp(lanes, vocab_size, [&](Index v) -> float { return z[v]; });
    lanes.Once([&] {
      log_norms[cell] = log_norm;
      own[kTdtBlank] = z[kBlankToken] - log_norm;
      own[kTdtLabel] = z[label] - log_norm;
    });
    if (num_durations == 0) return;
    const auto duration = [&](Index i) -> float { return z[vocab_size + i]; };
    const float of_durations = LogSumExp(lanes, num_durations, duration);
    lanes.For(num_durations,
              [&](Index i) { own[kTdtFirstDuration + i] = duration(i) - of_durations; });
  }
};

struct TdtLogitsToGradient : TdtLogitRows {
  const float *occupancies, *weights;

  JEBENA_KERNEL(Index row) {
    const Index cell = chunk.CellAt(row);
    const Band::Node node = chunk.lattice.NodeOf(cell);
    const float *counts = occupancies + FirstColumnOf(cell), *own = scores + FirstColumnOf(cell);
    const float weight = weights[node.utterance];
    const float blank = weight * counts[kTdtBlank], label = weight * counts[kTdtLabel];
    auto *z = lanes.Row(logits, row);
    WriteSoftmaxGradient(lanes, z, vocab_size, log_norms[cell], blank + label, blank, LabelOf(node),
                         label);
    lanes.For(num_durations, [&](Index i) {
      const Index c = kTdtFirstDuration + i;
      z[vocab_size + i] = (blank + label) * Exp(own[c]) - weight * counts[c];
    });
  }
};

// A row of the joiner's input adds up the gradients of the chunk's cells that it fed.
struct CollectTdtGradient {
  TdtChunk chunk;
  View hidden, d_hidden;
  float *sums;
  Index first_row;
  bool is_encoder;

  JEBENA_KERNEL(Index task) {
    const Index row = first_row + task;
    const Band &lattice = chunk.lattice;
    const UtteranceBand band =
        lattice.Of((is_encoder ? lattice.frames : lattice.rows).UtteranceOf(row));
    const Index step = is_encoder ? 1 : band.width;
    const Index base = band.first_cell +
                       (is_encoder ? (row - band.first_frame) * band.width : row - band.first_row);
    // Its cells are base + i step. Those outside the chunk's span need no look.
    const Index begin = (Max<Index>(chunk.CellAt(0) - base, 0) + step - 1) / step;
    const Index end = Min(is_encoder ? band.width : band.num_frames,
                          (chunk.CellAt(chunk.count - 1) - base + step) / step);
    float *sum = sums + row * hidden.stride;
    for (Index i = begin; i < end; ++i) {
      const Index place = chunk.RowOf(base + i * step);
      if (place < 0) continue;
      const auto *y = lanes.Row(hidden, place), *dy = lanes.Row(d_hidden, place);
      lanes.For(hidden.stride, [&](Index c) {
        const float value = y[c], gradient = dy[c];
        sum[c] += value > 0 ? gradient : 0.0f;
      });
    }
  }
};

}  // namespace kernels

namespace {

// The cells that get a gradient.
class TdtCellChoice {
 public:
  explicit TdtCellChoice(const PruneWindows &lattice)
      : lattice_(lattice), count_(lattice.Cells().NumFrames()) {}

  // The occupancies of an utterance add up to 1 or more, so one below 2^-24 is lost in their
  // rounding. The tables have room for all cells, since no size may depend on values.
  void DropIdle(const Tensor &occupancies) {
    const std::vector<float> counts = occupancies.ToHost();
    const Index width = occupancies.NumCols(), num_cells = std::exchange(count_, 0);
    std::vector<Index> places(num_cells, -1);
    host_cells_.resize(num_cells);
    for (Index cell = 0; cell < num_cells; ++cell) {
      if (counts[cell * width + kTdtBlank] + counts[cell * width + kTdtLabel] < 0x1p-24f) continue;
      host_cells_[count_] = cell;
      places[cell] = count_++;
    }
    cells_ = Tensor::FromHost(occupancies.GetDevice(), {num_cells}, host_cells_);
    places_ = Tensor::FromHost(occupancies.GetDevice(), {num_cells}, places);
  }

  template <class Visit>
  void ForChunks(Index size, const Visit &visit) const {
    for (Index first = 0; first < count_; first += size)
      visit(kernels::TdtChunk{lattice_.OnDevice(), cells_ ? cells_.Data<Index>() : nullptr,
                              places_ ? places_.Data<Index>() : nullptr, first,
                              std::min(size, count_ - first)});
  }

  struct Node {
    Index utterance, frame;  // The frame counts from the beginning of the batch.
  };
  Node NodeAt(Index place) const {
    const Index cell = cells_ ? host_cells_[place] : place;
    const Layout &cells = lattice_.Cells();
    Index u = 0;
    while (cells.Begin(u + 1) <= cell) ++u;
    return {u,
            lattice_.Frames().Begin(u) + (cell - cells.Begin(u)) / lattice_.LabelRows().Length(u)};
  }

 private:
  const PruneWindows &lattice_;
  Index count_;
  std::vector<Index> host_cells_;
  Tensor cells_, places_;
};

// The loss's inputs, and what it keeps of each cell.
struct TdtJoiner {
  Tensor encoder, decoder, weight, bias, tokens;
  PruneWindows lattice;
  Index num_durations, chunk_cells;
  Tensor log_norms, scores;

  Tensor ChunkBuffer(Index num_cols) const {
    return Tensor::Empty(encoder.GetDevice(), {chunk_cells, num_cols}, encoder.Type());
  }

  kernels::TdtLogitRows ComputeLogits(const kernels::TdtChunk &chunk, const Tensor &rounded_weight,
                                      const Tensor &hidden, const Tensor &logits) const {
    Device &device = encoder.GetDevice();
    Launch(device, chunk.count, hidden.NumCols(),
           kernels::JoinTdtCells{chunk, encoder.GetView(), decoder.GetView(), hidden.GetView()});
    device.Multiply({hidden.AsMatrix().Rows(0, chunk.count), rounded_weight.AsFactor().Transposed(),
                     logits.AsMatrix().Rows(0, chunk.count), /*accumulate=*/false, bias.Data()});
    return {chunk,         logits.GetView(),     weight.NumRows() - num_durations,
            num_durations, tokens.Data<Index>(), log_norms.Data(),
            scores.Data()};
  }

  void Score() const {
    const Tensor rounded_weight = weight.InActivationType();
    const Tensor hidden = ChunkBuffer(weight.NumCols()), logits = ChunkBuffer(weight.NumRows());
    TdtCellChoice(lattice).ForChunks(chunk_cells, [&](const kernels::TdtChunk &chunk) {
      Launch(encoder.GetDevice(), chunk.count, 2 * weight.NumRows(),
             kernels::ScoreTdtCells{ComputeLogits(chunk, rounded_weight, hidden, logits)});
    });
  }

  void Backward(const Tensor &occupancies, const Tensor &weights) const;
};

void TdtJoiner::Backward(const Tensor &occupancies, const Tensor &weights) const {
  Device &device = encoder.GetDevice();
  TdtCellChoice choice(lattice);
  if (!device.IsGpu()) choice.DropIdle(occupancies);  // A GPU would wait while the host chose.
  const Tensor rounded_weight = weight.InActivationType();
  const Tensor hidden = ChunkBuffer(weight.NumCols()), d_hidden = Tensor::EmptyLike(hidden);
  const Tensor logits = ChunkBuffer(weight.NumRows());
  const Tensor d_encoder =
      Tensor::Zeros(device, encoder.GetShape(), ElementType::kFloat32, encoder.GetLayout());
  const Tensor d_decoder =
      Tensor::Zeros(device, decoder.GetShape(), ElementType::kFloat32, decoder.GetLayout());
  // These exist whatever the values are, so that memory does not depend on them.
  for (const Gradient &gradient : {weight.Grad(), bias.Grad()})
    if (gradient) gradient.Sum();

  choice.ForChunks(chunk_cells, [&](const kernels::TdtChunk &chunk) {
    Launch(device, chunk.count, 2 * weight.NumRows(),
           kernels::TdtLogitsToGradient{ComputeLogits(chunk, rounded_weight, hidden, logits),
                                        occupancies.Data(), weights.Data()});
    const MatrixRef d_logits = logits.AsFactor().Rows(0, chunk.count);
    if (weight.Grad())
      weight.Grad().AddProduct(d_logits.Transposed(), hidden.AsMatrix().Rows(0, chunk.count));
    if (bias.Grad()) {
      device.Clear(logits.AsMatrix().At(chunk.count, 0),
                   (chunk_cells - chunk.count) * logits.NumCols() * ElementSize(logits.Type()));
      bias.Grad().Add(ColumnSums(logits));
    }
    device.Multiply(
        {d_logits, rounded_weight.AsMatrix(), d_hidden.AsMatrix().Rows(0, chunk.count)});

    const auto collect = [&](const Tensor &sums, Index begin, Index end, bool is_encoder) {
      Launch(device, end - begin, chunk.count * hidden.NumCols() / (end - begin),
             kernels::CollectTdtGradient{chunk, hidden.GetView(), d_hidden.GetView(), sums.Data(),
                                         begin, is_encoder});
    };
    const auto first = choice.NodeAt(chunk.first),
               last = choice.NodeAt(chunk.first + chunk.count - 1);
    collect(d_encoder, first.frame, last.frame + 1, /*is_encoder=*/true);
    collect(d_decoder, lattice.LabelRows().Begin(first.utterance),
            lattice.LabelRows().Begin(last.utterance + 1), /*is_encoder=*/false);
  });
  encoder.Grad().Add(d_encoder.InActivationType());
  decoder.Grad().Add(d_decoder.InActivationType());
}

// Enough for the products to run at full speed.
Index TdtChunkCells(const Device &device, Index num_logits) {
  const Index elements = device.IsGpu() ? 1 << 26 : 1 << 22;
  return std::clamp<Index>(elements / num_logits, 64, 1 << 16);
}

}  // namespace

Tensor TdtLoss(const Tensor &encoder, const Tensor &decoder, const Tensor &weight,
               const Tensor &bias, const Labels &labels, const std::vector<Index> &durations,
               Index chunk_cells) {
  const OpScope scope("TdtLoss");
  Device &device = encoder.GetDevice();
  JEBENA_CHECK(encoder.NumCols() == weight.NumCols() && decoder.NumCols() == weight.NumCols());
  JEBENA_CHECK_EQ(bias.NumElements(), weight.NumRows());
  labels.CheckVocabulary(weight.NumRows() - Size(durations));
  const PruneWindows lattice = PruneWindows::Full(encoder.GetLayout(), labels);
  lattice.CheckFits(encoder.GetLayout(), decoder.GetLayout());

  const Index num_cells = lattice.Cells().NumFrames();
  if (chunk_cells == 0) chunk_cells = TdtChunkCells(device, weight.NumRows());
  const TdtJoiner joiner{encoder,
                         decoder,
                         weight,
                         bias,
                         labels.Tokens(),
                         lattice,
                         Size(durations),
                         std::min(chunk_cells, num_cells),
                         NumberPerFrame(lattice.Cells()),
                         Tensor::Empty(device, {num_cells, kTdtFirstDuration + Size(durations)})};
  joiner.Score();
  const TdtLatticeSums sums = SumTdtLattice(joiner.scores, lattice, durations);
  return WithBackward(sums.losses, {encoder.Grad(), decoder.Grad(), weight.Grad(), bias.Grad()},
                      [joiner, occupancies = sums.occupancies](const Tensor &weights) {
                        joiner.Backward(occupancies, weights);
                      });
}

}  // namespace jebena
