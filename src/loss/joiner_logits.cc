#include "loss/joiner_logits.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {

namespace kernels {

struct MarkIdleCells {
  View gradient;
  Index *is_idle;

  JEBENA_KERNEL(Index cell) {
    const auto *dy = lanes.Row(gradient, cell);
    const bool idle =
        dy[0] == 0 && lanes.Sum(gradient.stride, [&](Index v) { return fabsf(dy[v]); }) == 0;
    lanes.Once([&] { is_idle[cell] = idle; });
  }
};

// The cells that are computed lie end to end, each in its place. Null tables stand for all cells.
struct CellPlaces {
  const Index *cells, *places;  // A cell that is left out has the place -1.
  Index first;                  // The place at which views of cells begin.

  JEBENA_INLINE Index CellAt(Index row) const {
    return cells == nullptr ? first + row : cells[first + row];
  }
  JEBENA_INLINE Index RowOf(Index cell) const {
    return (places == nullptr ? cell : places[cell]) - first;
  }
};

struct JoinCells {
  View encoder, decoder, joined;
  Band windows;
  CellPlaces places;

  JEBENA_KERNEL(Index task) {
    const Band::Node node = windows.NodeOf(places.CellAt(task));
    const auto *from_encoder = lanes.Row(encoder, node.frame);
    const auto *from_decoder = lanes.Row(decoder, node.row);
    auto *y = lanes.Row(joined, task);
    lanes.ForInTwoSteps(
        joined.stride, [&](Index c) { return Exp(2 * (from_encoder[c] + from_decoder[c])); },
        [&](Index c, float e) { y[c] = 1 - 2 / (1 + e); });  // tanh
  }
};

// Each row of an input, from `first_row` on, collects dy (1 - y^2) from the cells that it fed.
struct JoinGradient {
  View joined, joined_gradient, input_gradient;
  Band windows;
  CellPlaces places;
  Index first_row;

  template <class Lanes, class CellOf>
  JEBENA_DEVICE void Collect(Lanes lanes, Index row, Index begin, Index end, CellOf cell_of) const {
    auto *dx = lanes.Row(input_gradient, row);
    lanes.SumInto(
        joined.stride,
        [&](auto add) {
          for (Index i = begin; i < end; ++i) {
            const Index place = places.RowOf(cell_of(i));
            if (place < 0) continue;
            const auto *y = lanes.Row(joined, place), *dy = lanes.Row(joined_gradient, place);
            add([&](Index c) { return dy[c] * (1 - y[c] * y[c]); });
          }
        },
        [&](Index c, float sum) { dx[c] = sum; });
  }
};

struct JoinEncoderGradient : JoinGradient {
  JEBENA_KERNEL(Index task) {
    const Index frame = first_row + task;
    const UtteranceBand band = windows.Of(windows.frames.UtteranceOf(frame));
    const Index first = band.first_cell + (frame - band.first_frame) * band.width;
    Collect(lanes, frame, first, first + band.width, [](Index cell) { return cell; });
  }
};

struct JoinDecoderGradient : JoinGradient {
  JEBENA_KERNEL(Index task) {
    const Index row = first_row + task;
    const UtteranceBand band = windows.Of(windows.rows.UtteranceOf(row));
    const Index u = row - band.first_row;
    const UtteranceBand::FrameRange frames = band.FramesAt(u, /*slope=*/0);
    Collect(lanes, row, frames.begin, frames.end, [&](Index t) { return band.Cell(t, u); });
  }
};

}  // namespace kernels

namespace {

// The utterances begin..end-1.
struct JoinerGroup {
  Index begin, end;

  Index FirstOf(const Layout &layout) const { return layout.Begin(begin); }
  Index CountOf(const Layout &layout) const { return layout.Begin(end) - layout.Begin(begin); }
  MatrixRef RowsOf(const Tensor &x, const Layout &layout) const {
    return x.AsMatrix().Rows(FirstOf(layout), CountOf(layout));
  }
};

// Groups large enough for their products to run at full speed.
std::vector<JoinerGroup> GroupForJoiner(const Layout &cells) {
  const Index enough = cells.GetDevice().IsGpu() ? 131072 : 1024;
  std::vector<JoinerGroup> groups;
  for (Index u = 0; u < cells.NumUtterances(); ++u) {
    if (groups.empty() || groups.back().CountOf(cells) >= enough) groups.push_back({u, u});
    ++groups.back().end;
  }
  return groups;
}

// The cells that are computed, and the tensors behind kernels::CellPlaces.
struct ChosenCells {
  explicit ChosenCells(const Layout &all) {
    for (Index u = 0; u <= all.NumUtterances(); ++u) offsets.push_back(all.Begin(u));
  }

  Index CountOf(const JoinerGroup &group) const {
    return offsets[group.end] - offsets[group.begin];
  }
  kernels::CellPlaces From(const JoinerGroup &group) const {
    return {cells ? cells.Data<Index>() : nullptr, places ? places.Data<Index>() : nullptr,
            offsets[group.begin]};
  }

  std::vector<Index> offsets;  // The first place of each utterance.
  Tensor cells, places;
};

// Chooses the cells whose rows of dy are not zero, and moves those rows to the front.
ChosenCells DropIdleCells(const Layout &all, const Tensor &dy) {
  Device &device = dy.GetDevice();
  const Tensor table = Tensor::Empty(device, {all.NumFrames()}, ElementType::kInt64);
  Launch(device, dy.NumRows(), dy.NumCols(),
         kernels::MarkIdleCells{dy.GetView(), table.Data<Index>()});
  const std::vector<Index> is_idle = table.ToHost<Index>();
  std::vector<Index> cells(is_idle.size()), places(is_idle.size(), -1);
  ChosenCells chosen(all);
  const MatrixRef rows = dy.AsMatrix();
  for (Index u = 0, place = 0; u < all.NumUtterances(); ++u) {
    for (Index cell = all.Begin(u); cell < all.Begin(u + 1); ++cell) {
      if (is_idle[cell] != 0) continue;
      if (place < cell)
        device.Copy(rows.At(place, 0), rows.At(cell, 0), rows.num_cols * ElementSize(rows.type));
      cells[place] = cell;
      places[cell] = place++;
    }
    chosen.offsets[u + 1] = place;
  }
  table.Upload(places);
  chosen.places = table;
  chosen.cells = Tensor::FromHost(device, table.GetShape(), cells);
  return chosen;
}

// The result has room for all cells of the group, since no size may depend on values.
Tensor JoinGroup(const Tensor &encoder, const Tensor &decoder, const PruneWindows &windows,
                 const ChosenCells &chosen, const JoinerGroup &group) {
  Tensor joined = Tensor::Empty(
      encoder.GetDevice(), {group.CountOf(windows.Cells()), encoder.NumCols()}, encoder.Type());
  Launch(joined.GetDevice(), chosen.CountOf(group), 2 * joined.NumCols(),
         kernels::JoinCells{encoder.GetView(), decoder.GetView(), joined.GetView(),
                            windows.OnDevice(), chosen.From(group)});
  return joined;
}

template <class Kernel>
void CollectJoinGradient(const Tensor &joined, const Tensor &d_joined, const PruneWindows &windows,
                         const ChosenCells &chosen, const JoinerGroup &group,
                         const Tensor &d_input) {
  const Index num_rows = group.CountOf(d_input.GetLayout());
  Launch(joined.GetDevice(), num_rows, joined.NumElements() / Max<Index>(num_rows, 1),
         Kernel{{joined.GetView(), d_joined.GetView(), d_input.GetView(), windows.OnDevice(),
                 chosen.From(group), group.FirstOf(d_input.GetLayout())}});
}

}  // namespace

Tensor JoinerLogits(const Tensor &encoder, const Tensor &decoder, const PruneWindows &windows,
                    const Tensor &weight, const Tensor &bias) {
  const OpScope scope("Joiner");
  const Index dim = encoder.NumCols();
  JEBENA_CHECK(decoder.GetShape() == Shape({decoder.Dim(0), dim})) << ShapeText(decoder.GetShape());
  JEBENA_CHECK(encoder.NumRows() == encoder.Dim(0) && bias.NumElements() == weight.NumRows());
  windows.CheckFits(encoder.GetLayout(), decoder.GetLayout());

  const std::vector<JoinerGroup> groups = GroupForJoiner(windows.Cells());
  const Tensor logits = Tensor::Frames(windows.Cells(), {weight.NumRows()});
  const ChosenCells all(windows.Cells());
  const Tensor rounded_weight = weight.InActivationType();
  for (const JoinerGroup &group : groups) {
    logits.GetDevice().Multiply({JoinGroup(encoder, decoder, windows, all, group).AsMatrix(),
                                 rounded_weight.AsFactor().Transposed(),
                                 group.RowsOf(logits, windows.Cells()),
                                 /*accumulate=*/false, bias.Data()});
  }
  const auto backward = [=](Tensor dy) {
    if (bias.Grad()) bias.Grad().Add(ColumnSums(dy));
    ChosenCells chosen = all;
    if (!dy.GetDevice().IsGpu()) {  // A GPU would stand idle while the host chose.
      dy = Writable(std::move(dy));
      chosen = DropIdleCells(windows.Cells(), dy);
    }
    Tensor d_encoder = Tensor::EmptyLike(encoder), d_decoder = Tensor::EmptyLike(decoder);
    for (const JoinerGroup &group : groups) {
      const Tensor joined = JoinGroup(encoder, decoder, windows, chosen, group);
      const Index count = chosen.CountOf(group);
      const MatrixRef d_logits = dy.AsFactor().Rows(chosen.offsets[group.begin], count);
      if (weight.Grad())
        weight.Grad().AddProduct(d_logits.Transposed(), joined.AsMatrix().Rows(0, count));
      const Tensor d_joined = Tensor::EmptyLike(joined);
      dy.GetDevice().Multiply(
          {d_logits, rounded_weight.AsMatrix(), d_joined.AsMatrix().Rows(0, count)});
      CollectJoinGradient<kernels::JoinEncoderGradient>(joined, d_joined, windows, chosen, group,
                                                        d_encoder);
      CollectJoinGradient<kernels::JoinDecoderGradient>(joined, d_joined, windows, chosen, group,
                                                        d_decoder);
    }
    encoder.Grad().Add(std::move(d_encoder));
    decoder.Grad().Add(std::move(d_decoder));
  };
  return WithBackward(logits, {encoder.Grad(), decoder.Grad(), weight.Grad(), bias.Grad()},
                      backward);
}

}  // namespace jebena
