#include "nn/stream_state.h"

#include <algorithm>

#include "device/device_array.h"
#include "device/launch.h"
#include "device/profile.h"
#include "nn/ops/row_sums.h"

namespace jebena {
namespace kernels {

struct CopyRuns {
  struct Run {
    View from, to;
    Index num_elements;
  };
  const Run *runs;

  JEBENA_KERNEL(Index task) {
    const Run &run = runs[task];
    const auto *from = lanes.Row(run.from, 0);
    auto *to = lanes.Row(run.to, 0);
    lanes.For(run.num_elements, [&](Index i) { to[i] = from[i]; });
  }
};

}  // namespace kernels

namespace {

// Copies of frames, which take one launch however many streams there are.
class FrameCopies {
 public:
  void Add(const Tensor &from, Index first, Index count, const Tensor &to, Index position) {
    const Index size = FrameSize(from);
    JEBENA_CHECK(size == FrameSize(to) && first >= 0 && first + count <= from.Dim(0) &&
                 position + count <= to.Dim(0));
    for (Index done = 0; done < count * size; done += kLongestRun)
      runs_.push_back({from.GetView(first * size + done), to.GetView(position * size + done),
                       std::min(kLongestRun, count * size - done)});
  }

  void Run(Device &device) const {
    if (runs_.empty()) return;
    const OpScope scope("StreamCaches");
    const DeviceArray runs(device, runs_);
    Launch(device, Size(runs_), runs_.front().num_elements / 8, kernels::CopyRuns{runs.Data()});
  }

 private:
  static constexpr Index kLongestRun = 1 << 13;  // Elements. A GPU needs many tasks.

  std::vector<kernels::CopyRuns::Run> runs_;
};

Tensor FramesLike(const Tensor &x, const Layout &layout) {
  return Tensor::Frames(layout, Shape(x.GetShape().begin() + 1, x.GetShape().end()));
}

}  // namespace

Tensor StreamBatch::Extend(Site site, const Tensor &x, Index count, const Layout &chunks) const {
  const Layout &input = x.GetLayout();
  JEBENA_CHECK_EQ(input.NumUtterances(), Size(streams_));
  std::vector<Tensor *> caches;
  std::vector<Index> lengths;
  for (Index u = 0; u < Size(streams_); ++u) {
    const Tensor &cache = *caches.emplace_back(&streams_[u]->caches[site]);
    lengths.push_back((cache ? cache.Dim(0) : 0) + input.Length(u));
  }
  const Layout layout(x.GetDevice(), lengths);
  Tensor extended = FramesLike(x, layout);
  FrameCopies joining;
  for (Index u = 0; u < Size(streams_); ++u) {
    const Index num_cached = lengths[u] - input.Length(u);
    if (num_cached > 0) joining.Add(*caches[u], 0, num_cached, extended, layout.Begin(u));
    joining.Add(x, input.Begin(u), input.Length(u), extended, layout.Begin(u) + num_cached);
  }
  joining.Run(x.GetDevice());

  FrameCopies caching;
  for (Index u = 0; u < Size(streams_); ++u) {
    const Index end = lengths[u] - input.Length(u) + chunks.Length(u);
    Shape shape = x.GetShape();
    shape[0] = std::min(count, end);
    if (!*caches[u] || caches[u]->Dim(0) != shape[0])
      *caches[u] = Tensor::Empty(x.GetDevice(), shape, x.Type());
    caching.Add(extended, layout.Begin(u) + end - shape[0], shape[0], *caches[u], 0);
  }
  caching.Run(x.GetDevice());
  return extended;
}

bool StreamBatch::HasBegun() const {
  return std::any_of(streams_.begin(), streams_.end(),
                     [](const StreamState *stream) { return stream->num_chunks > 0; });
}

Tensor WithoutCachedFrames(const Tensor &extended, const Layout &input, const Layout &chunks) {
  const Layout &layout = extended.GetLayout();
  Tensor result = FramesLike(extended, chunks);
  FrameCopies copies;
  for (Index u = 0; u < layout.NumUtterances(); ++u)
    copies.Add(extended, layout.Begin(u + 1) - input.Length(u), chunks.Length(u), result,
               chunks.Begin(u));
  copies.Run(result.GetDevice());
  return result;
}

Tensor JoinFrames(const std::vector<Tensor> &parts) {
  JEBENA_CHECK(!parts.empty());
  if (parts.size() == 1) return parts[0].Detached();
  Index num_frames = 0;
  for (const Tensor &part : parts) num_frames += part.Dim(0);
  Tensor joined = FramesLike(parts[0], Layout(parts[0].GetDevice(), {num_frames}));
  FrameCopies copies;
  Index position = 0;
  for (const Tensor &part : parts) {
    copies.Add(part, 0, part.Dim(0), joined, position);
    position += part.Dim(0);
  }
  copies.Run(joined.GetDevice());
  return joined;
}

}  // namespace jebena
