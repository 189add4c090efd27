#include "model/zipformer/regularizers.h"

#include <utility>

#include "model/zipformer/ops/whiten.h"
#include "tensor/tape.h"

namespace jebena {
namespace {

BalancerOptions With(BalancerOptions options, Schedule BalancerOptions::*field, Schedule value) {
  options.*field = std::move(value);
  return options;
}

}  // namespace

BalancerOptions BalancerOptions::MinPositive(Schedule value) const {
  return With(*this, &BalancerOptions::min_positive, std::move(value));
}

BalancerOptions BalancerOptions::MaxPositive(Schedule value) const {
  return With(*this, &BalancerOptions::max_positive, std::move(value));
}

BalancerOptions BalancerOptions::MinAbs(Schedule value) const {
  return With(*this, &BalancerOptions::min_abs, std::move(value));
}

BalancerOptions BalancerOptions::MaxAbs(Schedule value) const {
  return With(*this, &BalancerOptions::max_abs, std::move(value));
}

BalancerOptions BalancerOptions::Probability(Schedule value) const {
  return With(*this, &BalancerOptions::probability, std::move(value));
}

Balancer::Balancer(const Scope &scope, BalancerOptions options)
    : site_(scope.GetSite()), options_(std::move(options)) {}

BalanceInParts Balancer::ForBatch(const Context &context) const {
  if (!context.Chance(site_, options_.probability)) return {};
  const double now = context.batch_count;
  return BalanceInParts({options_.min_positive.At(now), options_.max_positive.At(now),
                         options_.min_abs.At(now), options_.max_abs.At(now)});
}

Whitener::Whitener(const Scope &scope, Schedule limit, float strength, Index num_groups)
    : site_(scope.GetSite()),
      limit_(std::move(limit)),
      strength_(strength),
      num_groups_(num_groups),
      last_result_(scope.TrainingState({2})),
      known_result_(std::make_shared<Readback<float>>()) {}

// Whether to skip depends on the last result, which is on the device. The kernel therefore decides,
// and the host need not wait. If that result has already arrived, the host skips the launch too.
void Whitener::operator()(const Channels &x, const Context &context) const {
  constexpr double kProbability = 0.25, kProbabilityBelowLimit = 0.025;
  if (!context.Chance(site_, kProbability) || !NeedsBackward({x.tensor.Grad()})) return;
  const bool skips_if_below_limit =
      !context.Chance(site_, kProbabilityBelowLimit);  // Both chances are the same draw.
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
