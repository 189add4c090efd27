#include "model/zipformer/regularizers.h"

#include <utility>

#include "model/zipformer/ops/balancer.h"
#include "model/zipformer/ops/whiten.h"
#include "tensor/tape.h"

namespace jebena {

Balancer::Balancer(const Scope &scope, Limits limits, Schedule probability)
    : site_(scope.GetSite()), limits_(std::move(limits)), probability_(std::move(probability)) {}

void Balancer::operator()(const Channels &x, const Context &context) const {
  if (!context.Chance(site_, probability_)) return;
  const double now = context.batch_count;
  Balance(x, {limits_.min_positive.At(now), limits_.max_positive.At(now), limits_.min_abs.At(now),
              limits_.max_abs.At(now)});
}

Whitener::Whitener(const Scope &scope, Schedule limit, float strength, Index num_groups)
    : site_(scope.GetSite()),
      limit_(std::move(limit)),
      strength_(strength),
      num_groups_(num_groups),
      last_result_(scope.TrainingState({2})),
      known_result_(std::make_shared<Readback<float>>()) {}

// The device decides whether an idle Whiten rests, so the host need not wait for it. Where the last
// result has already arrived, the host spares it the work.
void Whitener::operator()(const Channels &x, const Context &context) const {
  if (!context.Chance(site_, 0.25) || !NeedsBackward({x.tensor.Grad()})) return;
  const bool skips_if_below_limit =
      !context.Chance(site_, 0.025);  // Both chances are the same draw.
  if (skips_if_below_limit && known_result_->HasArrived() &&
      known_result_->Await() == std::vector{1.0f})
    return;
  Tape::Record([known = known_result_, result = last_result_] {
    *known = {result.GetDevice(), result.Data(), 1};
  });
  Whiten(x, {num_groups_, limit_.At(context.batch_count), strength_, skips_if_below_limit},
         last_result_);
}

}  // namespace jebena
