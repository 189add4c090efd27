#include "feat/feature_stream.h"

#include <utility>

namespace jebena {

Matrix DeltaStream::Accept(Matrix features, bool is_last) {
  if (options_.order == 0) return features;
  const Index reach = Index{options_.order} * options_.window;
  frames_.Append(features);
  const Index end = is_last ? frames_.End() : frames_.End() - reach;
  Matrix result(std::max<Index>(end - next_frame_, 0), dim_ * options_.NumBlocks());
  if (result.NumRows() == 0) return result;
  const Matrix all = AddDeltas(frames_.Rows(frames_.Begin(), frames_.End()), options_);
  std::copy_n(all.Row(next_frame_ - frames_.Begin()), result.NumElements(), result.Data());
  next_frame_ = end;
  frames_.DropBefore(end - reach);
  return result;
}

TransformStream::TransformStream(InputTransform transform, Index dim)
    : deltas_({transform.options.delta_order}, dim), normalisation_(std::move(transform)) {
  normalisation_.options.delta_order = 0;
}

}  // namespace jebena
