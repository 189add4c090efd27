#include "optim/learning_rate.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/option_set.h"

namespace jebena {
namespace {

double EdenFactor(const LearningRateOptions &options, Index step, Index completed_epochs) {
  const auto falloff = [](double ratio) { return std::pow(1 + ratio * ratio, -0.25); };
  double factor =
      falloff(step / options.lr_batches) * falloff(completed_epochs / options.lr_epochs);
  if (step < options.warmup_steps)
    factor *= options.warmup_start + (1 - options.warmup_start) * step / options.warmup_steps;
  return factor;
}

double NoamFactor(const LearningRateOptions &options, Index step) {
  const double ratio = static_cast<double>(step) / std::max<Index>(options.warmup_steps, 1);
  return ratio < 1 ? ratio : 1 / std::sqrt(ratio);
}

}  // namespace

void LearningRateOptions::Register(OptionSet *options) {
  options->RegisterChoice("lr-schedule", &schedule,
                          {{"eden", RateSchedule::kEden}, {"noam", RateSchedule::kNoam}},
                          "noam rises from 0 to --base-lr, then falls as 1/sqrt(step)");
  options->Register("base-lr", &base_lr, "Learning rate before warm-up and decay");
  options->Register("lr-batches", &lr_batches, "Steps after which the rate falls as 1/sqrt(step)");
  options->Register("lr-epochs", &lr_epochs, "Epochs after which the rate falls as 1/sqrt(epoch)");
  options->Register("lr-warmup-steps", &warmup_steps, "Steps over which the rate first rises");
  options->Register("lr-warmup-start", &warmup_start, "Factor on the rate when warm-up begins");
  options->Register("lr-decay-from", &decay_from,
                    "Fraction of training at which a linear decay begins; 1 for none");
  options->Register("lr-decay-to", &decay_to, "Factor on the rate when the linear decay ends");
}

void LearningRateOptions::Validate() const {
  for (const auto &[name, value] :
       {std::pair{"base-lr", base_lr}, {"lr-batches", lr_batches}, {"lr-epochs", lr_epochs}}) {
    if (!std::isfinite(value) || value <= 0)
      JEBENA_ERROR << "--" << name << " must be above 0, not " << value << ".";
  }
  for (const auto &[name, value] : {std::pair{"lr-warmup-start", warmup_start},
                                    {"lr-decay-from", decay_from},
                                    {"lr-decay-to", decay_to}}) {
    if (std::isnan(value) || value < 0 || value > 1)
      JEBENA_ERROR << "--" << name << " must be from 0 to 1, not " << value << ".";
  }
  if (warmup_steps < 0)
    JEBENA_ERROR << "--lr-warmup-steps must be at least 0, not " << warmup_steps << ".";
}

double LearningRate(const LearningRateOptions &options, Index step, Index completed_epochs,
                    double progress) {
  options.Validate();
  double rate = options.base_lr * (options.schedule == RateSchedule::kNoam
                                       ? NoamFactor(options, step)
                                       : EdenFactor(options, step, completed_epochs));
  progress = std::min(progress, 1.0);
  if (progress > options.decay_from)
    rate *= 1 - (1 - options.decay_to) * (progress - options.decay_from) / (1 - options.decay_from);
  return rate;
}

}  // namespace jebena
