#include "nn/ops/utterance_groups.h"

#include <utility>

#include "device/profile.h"
#include "nn/ops/row_sums.h"
#include "nn/ops/shape_ops.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

constexpr char kGroupsOp[] = "UtteranceGroups";

// The first utterance of each group, and then the number of utterances.
std::vector<Index> GroupBoundaries(const Layout &layout, Index max_frames) {
  std::vector<Index> boundaries{0};
  for (Index u = 1; u < layout.NumUtterances(); ++u)
    if (layout.Begin(u + 1) - layout.Begin(boundaries.back()) > max_frames) boundaries.push_back(u);
  boundaries.push_back(layout.NumUtterances());
  return boundaries;
}

// Copies between `part` and as many frames of `whole`, from `first` on.
enum class CopyTo { kPart, kWhole };
void CopyGroup(const Tensor &whole, Index first, const Tensor &part, CopyTo direction) {
  const Index frame_bytes = FrameSize(whole) * ElementSize(whole.Type());
  void *to = part.AsMatrix().data;
  void *from = static_cast<char *>(whole.AsMatrix().data) + first * frame_bytes;
  if (direction == CopyTo::kWhole) std::swap(to, from);
  whole.GetDevice().Copy(to, from, part.Dim(0) * frame_bytes);
}

Tensor EmptyWithLayout(const Tensor &other, const Layout &layout) {
  Shape shape = other.GetShape();
  shape[0] = layout.NumFrames();
  return Tensor::Empty(other.GetDevice(), shape, other.Type(), layout);
}

Tensor TakeUtterances(const Tensor &x, Index begin, Index end) {
  const OpScope scope(kGroupsOp);
  std::vector<Index> lengths;
  for (Index u = begin; u < end; ++u) lengths.push_back(x.GetLayout().Length(u));
  const Tensor part = EmptyWithLayout(x, Layout(x.GetDevice(), lengths));
  const Index first = x.GetLayout().Begin(begin);
  CopyGroup(x, first, part, CopyTo::kPart);
  return WithBackward(part, {x.Grad()}, [first, dx = x.Grad()](const Tensor &dy) {
    CopyGroup(dx.Sum(), first, dy, CopyTo::kWhole);  // No other group has these frames.
  });
}

Context ForUtterances(Context context, Index begin, Index end) {
  if (!context.utterance_ids) return context;
  const Tensor ids =
      Tensor::Empty(context.utterance_ids.GetDevice(), {end - begin}, ElementType::kInt64);
  CopyGroup(context.utterance_ids, begin, ids, CopyTo::kPart);
  context.utterance_ids = ids;
  return context;
}

// Groups are placed in order, so the first is the last to need the gradient of the whole.
void PlaceUtterances(const Tensor &part, Index begin, const Tensor &whole) {
  const OpScope scope(kGroupsOp);
  const Layout &layout = whole.GetLayout();
  JEBENA_CHECK_EQ(part.Dim(0),
                  layout.Begin(begin + part.GetLayout().NumUtterances()) - layout.Begin(begin));
  CopyGroup(whole, layout.Begin(begin), part, CopyTo::kWhole);
  if (!NeedsBackward({part.Grad()})) return;
  Tape::Record([begin, first = layout.Begin(begin), d_part = part.Grad(), d_whole = whole.Grad()] {
    if (!d_whole.HasTerms()) return;
    Tensor term = d_part.NewTerm();
    CopyGroup(begin == 0 ? d_whole.Take() : d_whole.Sum(), first, term, CopyTo::kPart);
    d_part.Add(std::move(term));
  });
}

}  // namespace

Tensor InUtteranceGroups(const Tensor &x, const Context &context, Index max_frames,
                         const std::function<Index(Index)> &num_frames,
                         const UtteranceFunction &function) {
  const std::vector<Index> boundaries = GroupBoundaries(x.GetLayout(), max_frames);
  if (Size(boundaries) == 2 || x.GetDevice().IsGpu() || context.streams != nullptr)
    return function(x, context);
  // A gradient of its own, which the groups fill and other uses of x do not touch.
  const Tensor input = Reshape(x, x.GetShape());
  Tensor y;
  for (Index g = 0; g + 1 < Size(boundaries); ++g) {
    const Index begin = boundaries[g], end = boundaries[g + 1];
    const Tensor part =
        function(TakeUtterances(input, begin, end), ForUtterances(context, begin, end));
    if (g == 0) {
      y = EmptyWithLayout(part, x.GetLayout().Map(num_frames));
      if (NeedsBackward({part.Grad()})) y = y.WithGradient();
    }
    PlaceUtterances(part, begin, y);
  }
  return y;
}

}  // namespace jebena
