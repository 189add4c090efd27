#include "loss/joiner_logits.h"

#include "device/launch.h"
#include "device/profile.h"
#include "loss/band.h"
#include "nn/ops/row_sums.h"
#include "tensor/tape.h"

namespace jebena {

namespace kernels {

// Views of cells begin at `first_cell`.
struct JoinCells {
  View encoder, decoder, joined;
  Band windows;
  Index first_cell;

  JEBENA_KERNEL(Index task) {
    const Band::Node node = windows.NodeOf(first_cell + task);
    const auto *from_encoder = lanes.Row(encoder, node.frame);
    const auto *from_decoder = lanes.Row(decoder, node.row);
    auto *y = lanes.Row(joined, task);
    lanes.For(joined.stride, [&](Index c) { y[c] = Tanh(from_encoder[c] + from_decoder[c]); });
  }
};

// Each row of an input, from `first_row` on, collects dy (1 - y^2) from the cells that it fed.
struct JoinGradient {
  View joined, joined_gradient, input_gradient;
  Band windows;
  Index first_cell, first_row;

  template <class Lanes, class CellOf>
  JEBENA_DEVICE void Collect(Lanes lanes, Index row, Index begin, Index end, CellOf cell_of) const {
    auto *dx = lanes.Row(input_gradient, row);
    lanes.SumInto(
        joined.stride,
        [&](auto add) {
          for (Index i = begin; i < end; ++i) {
            const Index cell = cell_of(i) - first_cell;
            const auto *y = lanes.Row(joined, cell), *dy = lanes.Row(joined_gradient, cell);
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
  const Index enough = cells.GetDevice().IsGpu() ? 32768 : 1024;
  std::vector<JoinerGroup> groups;
  for (Index u = 0; u < cells.NumUtterances(); ++u) {
    if (groups.empty() || groups.back().CountOf(cells) >= enough) groups.push_back({u, u});
    ++groups.back().end;
  }
  return groups;
}

Tensor JoinGroup(const Tensor &encoder, const Tensor &decoder, const PruneWindows &windows,
                 const JoinerGroup &group) {
  Tensor joined = Tensor::Empty(
      encoder.GetDevice(), {group.CountOf(windows.Cells()), encoder.NumCols()}, encoder.Type());
  Launch(joined.GetDevice(), joined.NumRows(), 2 * joined.NumCols(),
         kernels::JoinCells{encoder.GetView(), decoder.GetView(), joined.GetView(),
                            windows.OnDevice(), group.FirstOf(windows.Cells())});
  return joined;
}

template <class Kernel>
void CollectJoinGradient(const Tensor &joined, const Tensor &d_joined, const PruneWindows &windows,
                         const JoinerGroup &group, const Tensor &d_input) {
  const Index num_rows = group.CountOf(d_input.GetLayout());
  Launch(joined.GetDevice(), num_rows, joined.NumElements() / Max<Index>(num_rows, 1),
         Kernel{{joined.GetView(), d_joined.GetView(), d_input.GetView(), windows.OnDevice(),
                 group.FirstOf(windows.Cells()), group.FirstOf(d_input.GetLayout())}});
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
  const Tensor rounded_weight = weight.InActivationType();
  for (const JoinerGroup &group : groups) {
    logits.GetDevice().Multiply({JoinGroup(encoder, decoder, windows, group).AsMatrix(),
                                 rounded_weight.AsMatrix().Transposed(),
                                 group.RowsOf(logits, windows.Cells()),
                                 /*accumulate=*/false, bias.Data()});
  }
  const auto backward = [=](const Tensor &dy) {
    if (bias.Grad()) bias.Grad().Add(ColumnSums(dy));
    Tensor d_encoder = Tensor::EmptyLike(encoder), d_decoder = Tensor::EmptyLike(decoder);
    for (const JoinerGroup &group : groups) {
      const Tensor joined = JoinGroup(encoder, decoder, windows, group);
      const MatrixRef d_logits = group.RowsOf(dy, windows.Cells());
      if (weight.Grad()) weight.Grad().AddProduct(d_logits.Transposed(), joined.AsMatrix());
      const Tensor d_joined = Tensor::EmptyLike(joined);
      dy.GetDevice().Multiply({d_logits, rounded_weight.AsMatrix(), d_joined.AsMatrix()});
      CollectJoinGradient<kernels::JoinEncoderGradient>(joined, d_joined, windows, group,
                                                        d_encoder);
      CollectJoinGradient<kernels::JoinDecoderGradient>(joined, d_joined, windows, group,
                                                        d_decoder);
    }
    encoder.Grad().Add(std::move(d_encoder));
    decoder.Grad().Add(std::move(d_decoder));
  };
  return WithBackward(logits, {encoder.Grad(), decoder.Grad(), weight.Grad(), bias.Grad()},
                      backward);
}

}  // namespace jebena
