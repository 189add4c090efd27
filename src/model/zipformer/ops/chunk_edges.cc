#include "model/zipformer/ops/chunk_edges.h"

#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace kernels {

struct ChunkEdges {
  Boundaries utterances, chunks;
  Index chunk_size, width, num_channels;
  bool continues;

  // The frame that row 0 of the scale of this edge (0 or 1) applies to; it may precede the chunk.
  JEBENA_INLINE Index FirstFrame(Index chunk, Index edge) const {
    const Index begin = chunks.Begin(chunk);
    if (edge == 0) return begin;
    const Index length = utterances.Length(utterances.UtteranceOf(begin));
    return begin + (continues ? chunk_size : Min(chunk_size, length)) - width;
  }
};

// result = x + gain y, where a null x is zero.
struct ApplyEdgeGain {
  ChunkEdges edges;
  View x, y, result;
  const float *scale;  // [2, width, channels]

  JEBENA_KERNEL(Index t) {
    const auto *scaled = lanes.Row(y, t);
    auto *output = lanes.Row(result, t);
    lanes.SumInto(
        edges.num_channels,
        [&](auto add) {
          if (x.data != nullptr) add([&](Index c) -> float { return lanes.Row(x, t)[c]; });
          add([&](Index c) -> float { return scaled[c]; });
          for (Index edge = 0; edge < 2; ++edge) {
            const Index i = t - edges.FirstFrame(edges.chunks.UtteranceOf(t), edge);
            if (i < 0 || i >= edges.width) continue;
            const float *row = scale + (edge * edges.width + i) * edges.num_channels;
            add([&](Index c) { return row[c] * scaled[c]; });
          }
        },
        [&](Index c, float sum) { output[c] = sum; });
  }
};

// A task is one row of the scale, and the chunks that begin in one block of frames.
struct EdgeScaleGradient {
  ChunkEdges edges;
  View y, gradient;
  float *partial_sums;  // [blocks, 2, width, channels]
  RowBlocks blocks;

  JEBENA_KERNEL(Index task) {
    const Index block = task / (2 * edges.width), edge = task / edges.width % 2;
    const Index first = block == 0 ? 0 : edges.chunks.UtteranceOf(blocks.Begin(block) - 1) + 1;
    const Index last = edges.chunks.UtteranceOf(blocks.End(block) - 1);
    lanes.SumInto(
        edges.num_channels,
        [&](auto add) {
          for (Index chunk = first; chunk <= last; ++chunk) {
            const Index t = edges.FirstFrame(chunk, edge) + task % edges.width;
            if (t < edges.chunks.Begin(chunk) || t >= edges.chunks.End(chunk)) continue;
            const auto *g = lanes.Row(gradient, t), *scaled = lanes.Row(y, t);
            add([&](Index c) { return g[c] * scaled[c]; });
          }
        },
        [&](Index c, float sum) { partial_sums[task * edges.num_channels + c] = sum; });
  }
};

}  // namespace kernels

Chunks::Chunks(const Layout &frames, Index chunk_size) : size(chunk_size) {
  JEBENA_CHECK(size > 0);
  std::vector<Index> lengths;
  for (Index u = 0; u < frames.NumUtterances(); ++u)
    for (Index left = frames.Length(u); left > 0; left -= size) lengths.push_back(Min(left, size));
  layout = Layout(frames.GetDevice(), lengths);
}

Tensor AddWithEdgeGain(const Tensor &x, const Tensor &y, const Tensor &scale, const Chunks &chunks,
                       bool continues) {
  const Index num_frames = y.NumRows(), num_channels = y.NumCols(), width = scale.Dim(2);
  JEBENA_CHECK(x.GetShape() == y.GetShape() && chunks.layout.NumFrames() == num_frames &&
               scale.GetShape() == Shape({2, num_channels, width}));
  const Tensor rows = TransposeEach(scale, num_channels, width);
  const OpScope scope("EdgeGain");
  // A function, so that the backward pass keeps the layouts alive.
  const auto edges = [=, frames = y.GetLayout()] {
    return kernels::ChunkEdges{
        frames.OnDevice(), chunks.layout.OnDevice(), chunks.size, width, num_channels, continues};
  };
  const Tensor result = Tensor::EmptyLike(y);
  Launch(y.GetDevice(), num_frames, num_channels,
         kernels::ApplyEdgeGain{edges(), x.GetView(), y.GetView(), result.GetView(), rows.Data()});

  const Gradient dx = x.Grad(), dy = y.Grad();
  return WithBackward(result, {dx, dy, rows.Grad()}, [=, saved = Saved(y)](Tensor gradient) {
    const Tensor scaled = saved.Values();
    Device &device = scaled.GetDevice();
    const RowBlocks blocks{num_frames, 256};
    const Tensor partial_sums = Tensor::Empty(device, {blocks.Count(), rows.NumElements()});
    Launch(device, blocks.Count() * 2 * width, 8 * num_channels,
           kernels::EdgeScaleGradient{edges(), scaled.GetView(), gradient.GetView(),
                                      partial_sums.Data(), blocks});
    rows.Grad().Add(SumRows(partial_sums, rows.GetShape()));

    Tensor term = Tensor::EmptyLike(scaled);
    Launch(device, num_frames, num_channels,
           kernels::ApplyEdgeGain{edges(), {}, gradient.GetView(), term.GetView(), rows.Data()});
    dy.Add(std::move(term));
    dx.Add(std::move(gradient));
  });
}

}  // namespace jebena
